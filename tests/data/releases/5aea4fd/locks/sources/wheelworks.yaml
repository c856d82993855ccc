name: demo
image: manylinux2014
arch: [x86_64, aarch64]
python: [3.12]
matrix:
  - {label: old, ref: v1, tools: [m4]}
  - {label: new, ref: main, tools: [bc]}
libraries:
  ffi: {package: libffi}
  yaml: {package: yaml}
steps:
  clone:
    source: {git: "https://downloads.example.org/lib.git", ref: "${{ ref }}"}
    run: cat file
  unpack:
    source: {url: "https://downloads.example.org/data-1.0.tar.gz"}
    run: cat file
  use:
    each: python
    requires: [six]
    run: python -c "import six"
