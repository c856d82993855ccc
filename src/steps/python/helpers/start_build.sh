#!/bin/bash
# Sourced by a wheel's build, ahead of its `before`. See build_watch.h.
mkdir -p /build/out/.findings
# The repair looks for libraries where the build's own loader would. See script/left_libraries.h.
trap 'echo "${LD_LIBRARY_PATH-}" >/build/out/library-path || true' EXIT
