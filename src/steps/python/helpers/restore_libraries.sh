#!/bin/bash
# Sourced ahead of a project's own repair tool, which then finds the libraries that the build left where they were.
# See script/left_libraries.h.
for left in /build/in/build/left/*; do
  [[ -d $left ]] || continue
  # File by file, since busybox's `cp -Rn` skips a whole folder that exists.
  find "$left" ! -type d | while IFS= read -r file; do
    place=${file#/build/in/build/left}
    [[ -e $place ]] || { mkdir -p "${place%/*}" && cp -P "$file" "$place"; } || true
  done
done
LD_LIBRARY_PATH=$(</build/in/build/library-path)
export LD_LIBRARY_PATH
