# An autotools library built from source, and a test suite that needs a compiler.
name: cffi
image: manylinux2014
python: [3.13]
source: {pypi: cffi}

libraries:
  libffi:
    source:
      url: https://github.com/libffi/libffi/releases/download/v3.4.4/libffi-3.4.4.tar.gz
      sha256: d66c56ad259a82cf2a9dfc408b32bf5da52371500b84745f7fb8b645712df676
    # Unless told otherwise, it compiles for the processor that it finds.
    run: |
      ./configure --prefix=$PREFIX --without-gcc-arch --disable-docs --disable-static --disable-exec-static-tramp
      make -j$JOBS install

repair: {strip: true}
test:
  requires: [pytest, setuptools]
  build_tools: true
  # The tests write beside themselves, and cannot run side by side.
  run: |
    cp -r $SOURCE/. . && chmod -R u+w .
    pytest -q
