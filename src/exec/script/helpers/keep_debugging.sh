#!/bin/bash
# Stands before a compiler or `strip` on PATH, under that name, so that debugging information reaches the repair.
name=${0##*/}
PATH=${PATH//"${0%/*}:"/}
if [[ $name == strip ]]; then
  [[ " $* " == *" -o"* || " $* " == *" --version "* ]] || exit 0
  exec strip "$@"
fi
kept=() has_output='' links=yes
for word in "$@"; do
  case $word in
    -s | -g0 | -Wl,-s | -Wl,-S | -Wl,--strip-all | -Wl,--strip-debug) continue ;;
    -c | -E | -S | -M | -MM) links='' ;;
    -o*) has_output=yes ;;
  esac
  kept+=("$word")
done
[[ $has_output && $links ]] && kept+=("-Wl,--build-id")
exec "$name" -g "${kept[@]}"
