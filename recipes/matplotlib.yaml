# Ready-built libraries, in place of those that its build would download.
name: matplotlib
python: [3.13]
source: {pypi: matplotlib}
libraries:
  all: {package: [freetype, libraqm, qhull]}
build:
  config_settings:
    setup-args: [-Dsystem-freetype=true, -Dsystem-libraqm=true, -Dsystem-qhull=true]
test:
  run: python -c "import matplotlib.pyplot as p; p.title('a'); p.triplot([0, 1, 0], [0, 0, 1]); p.savefig('a.png')"
