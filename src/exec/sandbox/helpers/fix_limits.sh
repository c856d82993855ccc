#!/bin/sh
# Gives every step the same umask and limits.
umask 022
# Old programs close every possible descriptor, which takes hours under a limit of a billion.
# shellcheck disable=SC3045 # dash, bash and busybox all have these options
{
  ulimit -Sn 4096
  ulimit -Ss 8192
  ulimit -Sc 0
} 2>&-
