# Many ready-built libraries, resolved together.
name: pillow
image: manylinux_2_28
python: [3.13]
source: {pypi: pillow}

libraries:
  codecs: {package: [zlib, libjpeg-turbo, libtiff, freetype, lcms2, libwebp-base, libavif]}

repair: {strip: true}
test:
  requires: [pytest, pytest-timeout, pytest-xdist, packaging]
  # The tests find their images from the current folder.
  run: |
    python -c "from PIL import features; assert features.check('libjpeg_turbo') and features.check('zlib')"
    cd $SOURCE && pytest -q -p no:cacheprovider -n $JOBS Tests
