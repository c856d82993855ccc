# Its makers' job compiles parts of it before the build.
name: debugpy
python: [3.13]
source: {pypi: debugpy}
build:
  requires: [cython]
  env: {REQUIRE_CYTHON_BUILD: 1}
  before: |
    cd src/debugpy/_vendored/pydevd/pydevd_attach_to_process
    g++ -std=c++11 -O2 -shared -fPIC -nostartfiles linux_and_mac/attach.cpp -o attach_linux_amd64.so
test:
  run: python -m debugpy --version
