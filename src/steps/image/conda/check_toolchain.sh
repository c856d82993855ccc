#!/bin/bash
# Wraps cargo and rustc, as rustup's proxies do. Where they would switch to the toolchain that a project
# asks for, this has only one to offer, and so stops at the guard `rust-toolchain` unless it is that one.
name=${0##*/}
real=/opt/tools/libexec

# Sets channel and asker, in rustup's order.
find_channel() {
  channel=$RUSTUP_TOOLCHAIN asker=RUSTUP_TOOLCHAIN
  [[ ! $channel ]] || return 0
  # The stand-in for rustup keeps its two settings in these files.
  asker="\`rustup override\`"
  ! read -r channel 2>/dev/null <"$HOME/.rustup/override" || return 0
  local folder text
  folder=$(pwd -P)/
  while [[ $folder ]]; do
    folder=${folder%/*}
    for asker in "$folder/rust-toolchain" "$folder/rust-toolchain.toml"; do
      [[ -f $asker ]] || continue
      text=$(sed 's/#.*//' "$asker")
      if [[ $text != *[=[]* ]]; then
        channel=${text//[[:space:]]/}
      elif [[ $text =~ (channel|path)[\"\']?[[:space:]]*=[[:space:]]*[\"\']+([^\"\']+) ]]; then
        channel=${BASH_REMATCH[2]}
      fi
      return 0
    done
  done
  asker="rustup's default"
  read -r channel 2>/dev/null <"$HOME/.rustup/default"
}

check_channel() {
  local wanted=${channel%-*-unknown-linux-gnu} release cure='build with a stable release'
  [[ $wanted && $wanted != stable && " $WHEELWORKS_ALLOWED " != *' rust-toolchain '* ]] || return 0
  read -r _ release _ < <("$real/rustc" --version)
  [[ $release != "$wanted" && $release != "$wanted".* ]] || return 0
  [[ $wanted != 1.* ]] || cure="name rust=$wanted in a recipe's \`tools\`"
  echo "error: guard rust-toolchain: $asker asks for Rust $channel, and this build has $release: $cure, or accept" \
    "it with \`--allow rust-toolchain\` (in a recipe, \`repair: {allow: [rust-toolchain]}\`)" |
    tee /build/.finding.guard.rust-toolchain >&2
  exit 1
}

if [[ $1 == +* ]]; then
  channel=${1#+} asker="\`$name $1\`"
  shift
  check_channel
elif [[ ! $WHEELWORKS_TOOLCHAIN_CHECKED ]]; then
  find_channel
  check_channel
fi
# The choice holds for all that cargo starts, whatever files its dependencies have.
export WHEELWORKS_TOOLCHAIN_CHECKED=1
[[ ! -x $real/cross-$name ]] || name=cross-$name
exec "$real/$name" "$@"
