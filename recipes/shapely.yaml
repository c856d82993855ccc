# A C++ library built from source. `wheelworks build pypi:shapely --learn` takes a ready-built one.
name: shapely
image: manylinux_2_28
python: [3.13]
tools: [cmake]
source: {pypi: shapely}

libraries:
  geos:
    source:
      url: https://download.osgeo.org/geos/geos-3.11.1.tar.bz2
      sha256: 6d0eb3cfa9f92d947731cc75f1750356b3bdfc07ea020553daf6af1c768e0be2
    run: |
      cmake -B build -DBUILD_TESTING=OFF -DBUILD_GEOSOP=OFF -DCMAKE_CXX_FLAGS="-include cstdint" \
        -DCMAKE_POLICY_VERSION_MINIMUM=3.5
      cmake --build build --target install

test:
  requires: [pytest]
  run: pytest -q --pyargs shapely.tests
