# One extension needs TBB, which users install themselves.
name: numba
python: [3.13]
source: {pypi: numba}
libraries:
  tbb: {package: tbb-devel}
build:
  requires: [numpy]
  env: {TBBROOT: $PREFIX}
repair: {exclude: ["libtbb.so.*"]}
test:
  run: |
    python -c "import numba; assert numba.njit(lambda n: n + 1)(41) == 42"
