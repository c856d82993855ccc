#!/bin/bash
# cargo's wrapper for every crate. The variable that names it has displaced any wrapper in cargo's settings, so
# it asks cargo for that one, which mark_rust.sh calls.
export WHEELWORKS_SEES_ALL_CRATES=yes
answer=$(
  cd -P "/proc/$PPID/cwd" 2>/dev/null || exit
  unset CARGO_BUILD_RUSTC_WRAPPER
  RUSTC_BOOTSTRAP=1 "${CARGO:-cargo}" -Zunstable-options config get --show-origin build.rustc-wrapper 2>/dev/null
)
if [[ $answer =~ ^build\.rustc-wrapper\ =\ [\"\'](.*)[\"\']\ \#\ (.*)/[^/]*/[^/]*$ ]]; then
  wrapper=${BASH_REMATCH[1]} folder=${BASH_REMATCH[2]}
  [[ $wrapper != [^/]*/* ]] || wrapper=$folder/$wrapper
  export WHEELWORKS_RUSTC_WRAPPER=$wrapper
fi
exec "${0%/*}/mark_rust.sh" "$@"
