#!/bin/sh
# Process 1 of a sandbox, which runs its arguments. The shell stays as their parent: it reaps orphans, passes
# their use of resources upwards, and takes every other process along when it exits.
"$@"
status=$?

# A datagram that no port took was most likely a look-up of a name. The mark is `lookup_mark` in C++.
{
  while read -r table _ unheard _; do
    case $table$unheard in Udp:[1-9]*) true >/tmp/.looked-up ;; esac
  done </proc/net/snmp
} 2>&-
exit $status
