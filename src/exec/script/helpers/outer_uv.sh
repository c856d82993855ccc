#!/bin/bash
# Stands before uv in a script. With --system, uv would pass over the environment of outer_env.sh, and find
# the image's Python, which is read-only.
words=()
for word; do [[ $word == --system ]] || words+=("$word"); done
PATH=${PATH//"${0%/*}:"/} exec uv "${words[@]}"
