# Its modules are compiled only if a variable asks for that.
name: mypy
python: [3.13]
source: {pypi: mypy}
build:
  # Its makers use level 3, which compiles for much longer.
  env: {MYPY_USE_MYPYC: 1, MYPYC_OPT_LEVEL: 1, MYPYC_DEBUG_LEVEL: 0}
test:
  run: python -m mypy -c 'number = 1'
