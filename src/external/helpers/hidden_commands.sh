#!/bin/bash
# Sourced before a script. These commands work when they are called, but a script that looks for them to tell
# which distribution it is on finds only yum and dnf.
command_not_found_handle() {
  if [[ -x /build/wheelworks/stand-ins/hidden/$1 ]]; then
    "/build/wheelworks/stand-ins/hidden/$1" "${@:2}"
    return
  fi
  echo "$0: line ${BASH_LINENO[0]}: $1: command not found" >&2
  return 127
}
export -f command_not_found_handle
