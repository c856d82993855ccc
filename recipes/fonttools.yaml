# Its modules are compiled only if a variable asks for that.
name: fonttools
python: [3.13]
source: {pypi: fonttools}
build:
  requires: [cython]
  env: {FONTTOOLS_WITH_CYTHON: 1}
test:
  run: python -c "from fontTools.cu2qu import cu2qu; assert cu2qu.COMPILED"
