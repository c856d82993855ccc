# One library built from source with CMake, and one taken ready-built.
name: pillow
image: manylinux_2_28
python: [3.13]
tools: [cmake, nasm]
source: {pypi: pillow}

libraries:
  zlib: {package: zlib}
  libjpeg-turbo:
    source:
      url: https://github.com/libjpeg-turbo/libjpeg-turbo/archive/refs/tags/2.1.5.tar.gz
      sha256: 254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c
    run: |
      cmake -B build -DENABLE_STATIC=OFF -DWITH_TURBOJPEG=OFF -DCMAKE_POLICY_VERSION_MINIMUM=3.5
      cmake --build build --target install

repair: {strip: true}
test:
  requires: [pytest, pytest-timeout, pytest-xdist, packaging]
  # The tests find their images from the current folder.
  run: |
    python -c "from PIL import features; assert features.check('libjpeg_turbo') and features.check('zlib')"
    cd $SOURCE && pytest -q -p no:cacheprovider -n $JOBS Tests
