#!/bin/bash
# Runs its arguments, a command of rustc, and marks what that links if it is for newer processors.
# See processor_marks.h. mark_crates.sh marks it with its crates.
# cargo may name this script twice, as both of its wrappers.
[[ $1 != "$0" ]] || shift
# The variable that names this script has displaced any wrapper in cargo's settings, so that one is called here.
if [[ -z ${RUSTC_WRAPPER+set}${WHEELWORKS_WRAPPED-} ]] && folder=$(cd -P "/proc/$PPID/cwd" 2>/dev/null && pwd); then
  setting=$'(^|\n)[ \t]*(build\\.)?rustc-wrapper[ \t]*=[ \t]*["\']([^"\']*)'
  for (( ; ; )); do
    for file in "$folder"/.cargo/config{,.toml} "${CARGO_HOME:-$HOME/.cargo}"/config{,.toml}; do
      [[ ($file == "$folder"/.cargo/* || -z $folder) && -f $file && $(<"$file") =~ $setting ]] || continue
      wrapper=${BASH_REMATCH[3]}
      [[ $wrapper ]] || break 2
      [[ $wrapper != [^/]*/* ]] || wrapper=${file%/*/*}/$wrapper
      WHEELWORKS_WRAPPED=yes exec "$wrapper" "$0" "$@"
    done
    [[ $folder ]] || break
    folder=${folder%/*}
  done
fi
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
    --print*) exec "$@" ;;
  esac
done
# shellcheck source=src/exec/script/helpers/mark_crates.sh
source "${0%/*}/mark_crates.sh"
((${#options[@]})) || exec "$@"

# rustc knows what each processor and feature brings with it.
facts=$("$1" --print cfg "${target[@]}" "${options[@]}" 2>/dev/null)
newer='target_feature="(avx|bmi1|bmi2|lzcnt|movbe|lse|dotprod|sve)"'
[[ $facts == *'target_os="linux"'* && ($cpu == native || $facts =~ $newer) ]] || exec "$@"
# No mark would be drawn out of an archive, so python/build_watch.cpp is told.
[[ ! $is_static || ! -d /build/out/.findings ]] || echo "${options[*]}" >"/build/out/.findings/rust-archive"
[[ $cpu == native ]] || cpu=newer
exec "$@" "-Clink-arg=${0%/*}/rust-$cpu.s"
