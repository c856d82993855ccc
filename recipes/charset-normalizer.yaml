# Its modules are compiled only if a variable asks for that.
name: charset-normalizer
python: [3.13]
source: {pypi: charset-normalizer}
build:
  env: {CHARSET_NORMALIZER_USE_CYTHON: 1, CHARSET_NORMALIZER_USE_PGO: 0}
test:
  run: python -c "import charset_normalizer.md as md; assert md.__file__.endswith('.so')"
