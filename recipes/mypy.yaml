# It compiles itself only if a variable asks for that.
name: mypy
python: [3.13]
source: {pypi: mypy}
build:
  env: {MYPY_USE_MYPYC: 1, MYPYC_OPT_LEVEL: 1, MYPYC_DEBUG_LEVEL: 0}
test:
  run: |
    mypy --version | grep 'compiled: yes'
