#!/bin/sh
# Stands in for git where a source's history was left out, so that a build which asks after all is noticed.
stand_in=/build/wheelworks/stand-ins/git
case $1 in clone | init | ls-remote) [ ! -x $stand_in ] || exec $stand_in "$@" ;; esac
: >/build/.asked-git
echo 'fatal: not a git repository: wheelworks gave this step no history (see source.history)' >&2
exit 128
