#!/bin/bash
# Stands in, under its name, for a package manager or for a tool that has not been fetched yet.
# It leaves word of what is wanted, and ends the whole script if the run can add that: see external/stand_ins.h.
here=/build/wheelworks/stand-ins
ask_for() { : >"/build/.asks-for-$1.${2//[^[:alnum:]_.+-]/_}"; }
give_up() {
  kill -KILL -1
  exit 127
}

install() {
  local word verb='' lacking=''
  for word; do
    if [[ $word == -* ]]; then
      continue
    elif [[ ! $verb ]]; then
      [[ $word == install || $word == add ]] && verb=$word
      continue
    fi
    word=${word%%[=<>]*}
    word=${word%.x86_64}
    word=${word%.aarch64}
    ask_for package "$word"
    if grep -qxF -e "$word" "$here/lacking"; then lacking=yes; fi
  done
  [[ ! $lacking ]] || give_up
}

case ${0##*/} in
  sudo)
    while [[ $1 == -* ]]; do shift; done
    while [[ $1 == *=* ]]; do export "${1?}" && shift; done
    "$@"
    ;;
  apk | apt | apt-get | dnf | microdnf | yum) install "$@" ;;
  *)
    # A build that only asks about a repository would find none.
    if [[ ${0##*/} == git && $1 =~ ^(branch|describe|diff|log|ls-files|rev-list|rev-parse|show|status|tag)$ ]]; then
      echo 'fatal: not a git repository' >&2
      exit 128
    fi
    ask_for command "${0##*/}"
    give_up
    ;;
esac
