#!/bin/bash
# Stands before cargo on a build's PATH. The first build of some arguments leaves what cargo made of the locked
# crates, and later ones start from a copy. cargo's own fingerprints then decide what is fresh. They go by times,
# which are all alike here, so nothing is kept that the project or the Python can have changed.
home=/build/.compilers crates=/build/.cargo/crates
cargo=$(type -ap cargo | grep -v -m 1 "^$home/") || { echo 'cargo: command not found' >&2; exit 127; }
[[ ($1 == build || $1 == rustc) && -f $home/cargo-key ]] || exec "$cargo" "$@"

python_variables='PYTHON|PYO3|CIBUILDWHEEL'
settings=$(env | grep -vE "^[^=]*($python_variables|JOBS|PARALLEL|CCACHE)|^(_|PWD|OLDPWD|SOURCE|SHLVL|PATH)=")
# A build script may have been pointed at files of the project's.
places="$SOURCE|/build/env|/opt/python|/tmp/"
if grep -v ^VIRTUAL_ENV= <<<"$settings" | grep -qE "$places" || grep -qs relative "$SOURCE"/.cargo/config* .cargo/config*; then
  exec "$cargo" "$@"
fi
describe_build() {
  # With these programs, since other versions of them may have kept other crates.
  cat "$home/cargo-key" "$0" "$home/watch-crates"
  sort <<<"$settings"
  printf '%s\n' "$PWD" "$@"
  # What the step itself has installed or set. Every compiler searches $PREFIX, so a watch would tell nothing.
  find -L "$PREFIX" "$SOURCE"/.cargo/config* .cargo/config* -type f -writable -exec sha256sum {} + 2>/dev/null | sort
}
key=$(describe_build "$@" | sha256sum | cut -c -32)
kept=$home/cache/cargo/$key
mkdir -p "${kept%/*}" "$CARGO_BUILD_BUILD_DIR"
exec 9>>"$kept.turn"
"$home/take-turn" <&9
if [[ -d $kept ]]; then
  touch "$kept"
  cp -an "$kept/." "$CARGO_BUILD_BUILD_DIR"
  exec "$cargo" "$@" 9>&-
fi
shopt -s nullglob
unwatched=("$CARGO_BUILD_BUILD_DIR"/{.,*}/*/.fingerprint/*)
"$home/watch-crates" "$kept.watched" "$SOURCE" "$HOME" /build/env /opt/python -- "$cargo" "$@" 9>&- || exit
if [[ ! -f $kept.watched ]]; then
  echo '[wheelworks: ptrace is refused here, so each build compiles its own crates]' >&2
  mkdir "$kept"
  exit 0
fi

cd "$CARGO_BUILD_BUILD_DIR" || exit 0
declare -A is_steady
mark_crates() {
  while read -r path; do
    [[ $path =~ ^$crates/([^/]+)-[0-9]+\.[0-9]+\.[0-9]+ ]] && is_steady[${BASH_REMATCH[1]}]=$1
  done
}
mark_crates yes < <(printf '%s\n' "$crates"/*)
mark_crates no < <(sort -u "$kept.watched")
rm "$kept.watched"
# Reading a variable cannot be watched, and cargo knows of it only if the build script owns up.
mark_crates no < <(grep -rlsE "$python_variables" "$crates")
for unit in "${unwatched[@]##*/}"; do is_steady[${unit%-*}]=no; done
while read -r name; do
  is_steady[$name]=no
done < <(find "$SOURCE" -name Cargo.toml -exec sed -n "/^\[package\]/,/^\[/s/^name *= *[\"']\([^\"']*\).*/\1/p" {} +)

parts=()
for unit in {.,./*}/*/.fingerprint/*; do
  profile=${unit%/.fingerprint/*} id=${unit##*/}
  [[ ${is_steady[${id%-*}]} == yes ]] || continue
  grep -rqsE "$places" "$profile/build/$id"/{output,out} && continue
  parts+=("$unit" "$profile/build/$id"* "$profile"/deps/*-"${id##*-}"*)
done
rm -rf "$kept.part"
mkdir "$kept.part" && { ((${#parts[@]} == 0)) || cp -a --parents "${parts[@]}" "$kept.part"; } && mv "$kept.part" "$kept"
# Each change to Cargo.lock or to the image leaves one behind.
find "${kept%/*}" -mindepth 1 -maxdepth 1 -type d -mtime +14 -exec rm -rf {} +
exit 0
