name: demo
image: manylinux2014
python: [3.12]
tools: [curl, git]
steps:
  get:
    each: python
    network: pinned
    run: |
      curl -fsS https://downloads.example.org/missing || curl -fsS "https://downloads.example.org/notes.txt?edition=2"
      curl -fsS https://downloads.example.org/data-1.0.tar.gz | tar xz
      git clone https://downloads.example.org/lib.git
      pip install --target leaf leaf
  try:
    network: pinned
    run: curl -fsS https://downloads.example.org/private || true
  use:
    each: python
    requires: [top]
    run: python -c "import old"
