name: demo
python: [3.12]
source: {pypi: demo}
publish: {dir: "~/public"}
