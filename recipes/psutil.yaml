# Its own tests need a package that has no wheel.
name: psutil
python: [3.13]
source: {pypi: psutil}
test:
  run: python -c "import psutil; assert psutil.Process().memory_info().rss"
