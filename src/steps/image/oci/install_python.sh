#!/bin/sh
# Has an official image install one of the Pythons that it offers on demand. `python` and `abi` are set above.
# shellcheck disable=SC2154
name=$python-$abi
# The ABI changes with the releases of PyPy and GraalPy, and the image knows its own.
for offered in $(manylinux-interpreters list); do
  case $offered in "$python"-*) name=$offered ;; esac
done
manylinux-interpreters ensure "$name"
