#!/bin/bash
# Sourced by a test, to preload the crash handler and show its stack at the end. See debugging.h.
# $1 is "native" or "qemu". With $2 and $3, the folders of the wheels and of addr2line, frames get their lines.
if [[ -f /build/crash-handler/crash_stack.so && $1 == qemu ]]; then
  export QEMU_SET_ENV=LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}/build/crash-handler/crash_stack.so
elif [[ -f /build/crash-handler/crash_stack.so ]]; then
  export LD_PRELOAD=${LD_PRELOAD:+$LD_PRELOAD:}/build/crash-handler/crash_stack.so
fi

wheelworks_show_stack() {
  if [[ ! -f /tmp/.native-stack ]]; then
    return 0
  elif (($#)); then
    PATH=$PATH:$2 /build/wheelworks/add_lines.sh "$1" </tmp/.native-stack
  else
    echo "$(</tmp/.native-stack)"
  fi
}
# shellcheck disable=SC2064 # The arguments are gone by the time that the trap runs.
trap "wheelworks_show_stack ${*:2}" EXIT
