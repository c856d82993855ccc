name: brotli
image: manylinux2014
python: [3.10, 3.11, 3.12, 3.13, 3.14]
source: {pypi: brotli}
test:
  run: python -c "import brotli; assert brotli.decompress(brotli.compress(b'a')) == b'a'"
