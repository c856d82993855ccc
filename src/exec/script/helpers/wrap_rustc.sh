#!/bin/bash
# cargo's wrapper for every crate. The variable that names it has displaced any wrapper in cargo's settings, so
# it finds that one for mark_rust.sh to call.
setting=$'(^|\n)[ \t]*(build\\.)?rustc-wrapper[ \t]*=[ \t]*["\']([^"\']*)'
folder=$(cd -P "/proc/$PPID/cwd" 2>/dev/null && pwd)
files=()
while [[ $folder == /?* ]]; do
  files+=("$folder"/.cargo/config{,.toml})
  folder=${folder%/*}
done
for file in "${files[@]}" /.cargo/config{,.toml} "${CARGO_HOME:-$HOME/.cargo}"/config{,.toml}; do
  [[ -f $file && $(<"$file") =~ $setting ]] || continue
  wrapper=${BASH_REMATCH[3]}
  [[ $wrapper != [^/]*/* ]] || wrapper=${file%/*/*}/$wrapper
  export WHEELWORKS_RUSTC_WRAPPER=$wrapper
  break
done
exec "${0%/*}/mark_rust.sh" "$@"
