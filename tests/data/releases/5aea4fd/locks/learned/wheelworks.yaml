name: demo
image: manylinux2014
steps:
  use:
    run: echo '#include <yaml.h>' | gcc -xc -c -
