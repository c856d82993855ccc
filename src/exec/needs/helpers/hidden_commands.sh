#!/bin/bash
# Sourced before a script. The official images lack these commands, so at first they are not found, and a script
# that tries several package managers comes to yum. If the step fails that way, it runs again and they work.
command_not_found_handle() {
  if [[ -x /build/wheelworks/stand-ins/hidden/$1 ]]; then
    if [[ ${WHEELWORKS_ANY_SYSTEM-} ]]; then
      "/build/wheelworks/stand-ins/hidden/$1" "${@:2}"
      return
    fi
    : >"/build/.finding.foreign.$1"
  fi
  echo "$0: line ${BASH_LINENO[0]}: $1: command not found" >&2
  return 127
}
export -f command_not_found_handle
