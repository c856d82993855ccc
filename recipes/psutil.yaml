# Its own tests read /sys, which the sandbox lacks.
name: psutil
python: [3.13]
source: {pypi: psutil}
test:
  run: python -c "import psutil; assert psutil.Process().memory_info().rss"
