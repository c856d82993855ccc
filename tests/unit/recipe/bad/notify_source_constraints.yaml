name: demo
python: [3.12]
source: {pypi: demo}
notify:
  constraints: [$SOURCE/pins.txt]
  run: "true"
