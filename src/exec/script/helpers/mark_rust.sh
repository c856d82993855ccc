#!/bin/bash
# Runs its arguments, a command of rustc, and marks what that links if it is for newer processors.
# See processor_marks.h. mark_crates.sh marks it with its crates.
# It may be named twice: by wrap_rustc.sh, and as cargo's wrapper for the workspace.
[[ $1 != "$0" ]] || shift
run() {
  local wrapper=${WHEELWORKS_RUSTC_WRAPPER-}
  unset WHEELWORKS_RUSTC_WRAPPER
  exec ${wrapper:+"$wrapper"} "$@"
}
words=()
for word in "${@:2}"; do
  if [[ $word == @* && -f ${word#@} ]]; then mapfile -t -O "${#words[@]}" words <"${word#@}"; else words+=("$word"); fi
done

options=() target=() cpu='' is_static='' previous='' joined=()
for word in "${words[@]}"; do
  case $previous in
    -C) word=-C$word ;;
    --codegen | --target | --crate-type | --out-dir | --extern) word=$previous=$word ;;
  esac
  previous=$word
  word=${word/#--codegen=/-C}
  joined+=("$word")
  case $word in
    -Ctarget[-_]cpu=*) options+=("$word") cpu=${word#*=} ;;
    -Ctarget[-_]feature=*) options+=("$word") ;;
    --target=*) target=("$word") ;;
    --crate-type=*staticlib*) is_static=yes ;;
    --print*) run "$@" ;;
  esac
done
# shellcheck source=src/exec/script/helpers/mark_crates.sh
source "${0%/*}/mark_crates.sh"
((${#options[@]})) || run "$@"

# rustc knows what each processor and feature brings with it.
facts=$("$1" --print cfg "${target[@]}" "${options[@]}" 2>/dev/null)
newer='target_feature="(avx|bmi1|bmi2|lzcnt|movbe|lse|dotprod|sve)"'
[[ $facts == *'target_os="linux"'* && ($cpu == native || $facts =~ $newer) ]] || run "$@"
# No mark would be drawn out of an archive, so python/build_watch.cpp is told.
[[ ! $is_static || ! -d /build/out/.findings ]] || echo "${options[*]}" >"/build/out/.findings/rust-archive"
[[ $cpu == native ]] || cpu=newer
run "$@" "-Clink-arg=${0%/*}/rust-$cpu.s"
