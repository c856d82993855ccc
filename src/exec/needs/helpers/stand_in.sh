#!/bin/bash
# Stands in, under its name, for a package manager or for a tool that has not been fetched yet.
# It leaves word of what is wanted, and ends the whole script if the run can add that: see ../stand_ins.h.
here=/build/wheelworks/stand-ins
ask_for() { : >"/build/.finding.$1.${2//[^[:alnum:]_.+-]/_}"; }
give_up() {
  kill -KILL -1
  exit 127
}

# Sets `state` to present, tool or library, or to nothing if no package stands in for the name.
look_up() {
  name=${1%%[=<>]*}
  name=${name%.x86_64}
  name=${name%.aarch64}
  state=$(awk -v name="$name" '$1 == name || $1 == tolower(name) { print $2; exit }' "$here/packages")
}

install() {
  local name state lacking='' status=0
  for name; do
    look_up "$name"
    if [[ $state == library && -e $here/is-test ]]; then
      echo "[wheelworks: tests run without $name, so that a wheel passes only with what it bundles]"
      continue
    fi
    [[ $state == present ]] || ask_for package "$name"
    case $state in
      present) ;;
      tool | library) lacking=yes ;;
      *) echo "Error: Unable to find a match: $name" >&2 && status=1 ;;
    esac
  done
  [[ ! $lacking ]] || give_up
  return "$status"
}

are_in_state() {
  local wanted=$1 name state
  for name in "${@:2}"; do
    look_up "$name"
    [[ $state =~ $wanted ]] || return 1
  done
}

manage_packages() {
  local words=()
  while (($#)); do
    case $1 in
      -[xcdet] | -o | --enablerepo | --disablerepo | --repo | --exclude | --setopt | --releasever | --virtual) shift ;;
      --installed) words+=(installed) ;;
      -*) ;;
      *) words+=("$1") ;;
    esac
    shift
  done
  case "${words[*]} " in
    install\ * | reinstall\ * | localinstall\ * | add\ *) install "${words[@]:1}" ;;
    list\ installed\ *) are_in_state present "${words[@]:2}" ;;
    list\ available\ *) are_in_state . "${words[@]:2}" ;;
    list\ * | info\ *) are_in_state . "${words[@]:1}" ;;
    'groupinstall Development Tools ' | 'group install Development Tools ') ;;
    group* | builddep\ * | build-dep\ * | module\ install\ *) install "${words[*]}" ;;
  esac
}

case ${0##*/} in
  sudo)
    while [[ $1 == -* ]]; do shift; done
    while [[ $1 == *=* ]]; do export "${1?}" && shift; done
    "$@"
    ;;
  apk | apt | apt-get | dnf | microdnf | yum) manage_packages "$@" ;;
  *)
    # Outside a repository, git would answer these in the same way.
    if [[ ${0##*/} == git && $1 =~ ^(branch|describe|diff|log|ls-files|rev-list|rev-parse|show|status|tag)$ ]]; then
      echo 'fatal: not a git repository' >&2
      exit 128
    fi
    ask_for command "${0##*/}"
    give_up
    ;;
esac
