name: markupsafe
image: manylinux2014
python: [3.12]
source: {pypi: MarkupSafe}
test:
  run: python -c "import markupsafe._speedups"
publish: {dir: public, keep: 2}
