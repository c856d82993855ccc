# wheelworks itself, as a wheel that brings its own libraries.
name: wheelworks
image: manylinux_2_28
# The wheel holds no Python code, so this one serves all.
python: [3.12]
tools: [cmake, ninja]
# Only what the program is made from, so that the wheel can be built again from any copy of the release.
source:
  path: ..
  history: false
  exclude: [/.*, /action*, /benchmarks, /build*, /docs, /examples, /recipes, /scripts, /tests, /wheelhouse, /wheelworks-report, "*.md"]

libraries:
  dependencies:
    # Later builds of RE2, and ICU, need a newer C++ runtime than the policy allows.
    package: [cli11, expat, fmt, libarchive, libboost-headers, libcurl, libdeflate, libsqlite, nlohmann_json,
              openssl, re2=2022.06.01, spdlog>=1.15, tomlplusplus, yaml-cpp-static, zlib]
    without: [icu]

# The program names the folders of the sandboxes that it starts.
repair: {strip: true, allow: [sandbox-path]}
test:
  run: |
    wheelworks --version
    echo '{name: demo, steps: {hello: {run: echo hello}}}' >wheelworks.yaml
    wheelworks plan
