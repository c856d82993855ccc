name: demo
python: [3.12]
source: {pypi: demo}
notify:
  requires: [-r $SOURCE/chat.txt]
  run: "true"
