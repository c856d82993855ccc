# A nightly Bazel job in miniature. run.py sets up its repository and mirrors, and runs it.
name: wordcount
image: manylinux_2_28
tools: [bazel=7]

matrix:
  - {version: 1.0, python: [3.11, 3.12]}
  - {version: 2.0, python: [3.13]}

source:
  git: wordcount.git
  ref: r${{ version }}

build:
  requires: [wheel]
  # Bazel asks for its own URLs, and gets your mirrors and pins.
  network: pinned
  caches: [bazel]
  # For the helpers that conda-forge's Bazel unpacks.
  env: {LD_LIBRARY_PATH: /opt/tools/lib}
  nightly: true
  run: |
    ln -s "$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')" python
    bazel --batch --output_user_root=/tmp/bazel build \
      --disk_cache=$CACHES/bazel --jobs=$JOBS //:wordcount.so
    ./package.sh $OUT

test:
  run: python -c "import wordcount; assert wordcount.count('one two  three') == 3"

publish: {dir: published, keep: 7}
