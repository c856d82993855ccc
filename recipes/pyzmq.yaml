# Its own settings download and build libzmq. This takes one ready-built.
name: pyzmq
python: [3.13]
source: {pypi: pyzmq}
libraries:
  zeromq: {package: zeromq}
test:
  run: python -c "import zmq; zmq.Context().socket(zmq.PAIR).bind('inproc://test')"
