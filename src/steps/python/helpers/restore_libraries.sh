#!/bin/bash
# Sourced ahead of a project's own repair tool, which then finds the libraries that the build left where they were.
# See script/left_libraries.h.
for left in /build/in/build/left/*; do
  [[ ! -d $left ]] || cp -Rn "$left/." "/${left##*/}" || true
done
LD_LIBRARY_PATH=$(</build/in/build/library-path)
export LD_LIBRARY_PATH
