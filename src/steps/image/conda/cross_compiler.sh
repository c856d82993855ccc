#!/bin/bash
# Wraps a cross compiler, which by itself ignores LIBRARY_PATH and LD_LIBRARY_PATH. cross.cpp fills in the @NAMES@.
IFS=: read -ra folders <<<"$LIBRARY_PATH"
for folder in "${folders[@]}"; do [[ ! $folder ]] || set -- "$@" "-B$folder/"; done
LD_LIBRARY_PATH=${LD_LIBRARY_PATH:-/lib64} exec @COMPILER@ "$@" -specs=@SPECS@
