# Its own settings download and build these libraries.
name: matplotlib
python: [3.13]
source: {pypi: matplotlib}
libraries:
  fonts: {package: [freetype, libraqm, zlib]}
  qhull: {package: qhull}
build:
  config_settings:
    setup-args: [-Dsystem-freetype=true, -Dsystem-libraqm=true, -Dsystem-qhull=true]
test:
  run: python -c "import matplotlib.pyplot as plot; plot.title('text'); plot.savefig('plot.png')"
