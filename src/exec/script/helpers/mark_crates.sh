#!/bin/bash
# Sourced by mark_rust.sh, whose arguments it may add to. It has each program and library that cargo links
# name the crates in it: see wheel/linked_code.h.
#
# Beside each crate's rlib it leaves a list of that crate and of all in the lists of its --extern arguments.
# Macros and build scripts leave none, so what only they use is not listed.
# shellcheck disable=SC2154
[[ ${CARGO_CRATE_NAME-} && $CARGO_CRATE_NAME != build_script_* && ${WHEELWORKS_CRATE-} != "$CARGO_CRATE_NAME" ]] || return 0
export WHEELWORKS_CRATE=$CARGO_CRATE_NAME

kinds='' folder='' suffix='' lists=() can_mark=yes unseen=''
for word in "${joined[@]}"; do
  case $word in
    --crate-type=*) kinds+=" ${word#*=}" ;;
    --out-dir=*) folder=${word#*=} ;;
    -Cextra-filename=*) suffix=${word#*=} ;;
    --extern=*=*)
      word=${word#--extern=*=}
      if [[ -f ${word%.*}.crates ]]; then
        lists+=("${word%.*}.crates")
      elif [[ $word != *.so && ! ${WHEELWORKS_SEES_ALL_CRATES-} ]]; then
        unseen=${word##*/}
      fi
      ;;
    # The mark is in assembly, for a linker that is a C compiler.
    --target=*linux*) ;;
    --target=* | -Clinker=*ld) can_mark='' ;;
  esac
done
[[ $folder && $kinds && $kinds != *proc-macro* ]] || return 0
if [[ $unseen ]]; then
  echo "error: the wheel would lack the licence and the SBOM entry of $unseen, which RUSTC_WRAPPER hides from" \
    "wheelworks. Unset that, and name any wrapper as build.rustc-wrapper in .cargo/config.toml" >&2
  exit 1
fi

# The crate's own folder may have a random name, and a library's is gone by the time that a wheel needs its texts.
texts=/tmp/.wheelworks
[[ ! -w /build/prefix ]] || texts=/build/prefix/share/wheelworks
texts+=/crates/$CARGO_PKG_NAME-$CARGO_PKG_VERSION
(
  shopt -s nocaseglob nullglob
  set -- "$CARGO_MANIFEST_DIR"/{*licen[sc]e,copying,copyright,notice}*
  (($# == 0)) || { mkdir -p "$texts" && cp -RLf "$@" "$texts"; }
) 2>/dev/null

list=$folder/lib$CARGO_CRATE_NAME$suffix.crates
echo "$CARGO_PKG_NAME|$CARGO_PKG_VERSION|${CARGO_PKG_LICENSE-}|$texts" | LC_ALL=C sort -u - "${lists[@]}" >"$list"
[[ $can_mark && $kinds =~ bin|cdylib|staticlib ]] || return 0

marks=$folder/$CARGO_CRATE_NAME$suffix.crates.s
read -r _ rust_version _ < <("$1" --version)
{
  echo '.section .wheelworks.origin,"a",%note'
  while read -r line; do
    line=${line//[\\\"]/}
    printf '.balign 4\n.long 2f-1f, 0, 0\n1: .asciz "wheelworks: holds crate|%s"\n2:\n' "${line//\//%2F}"
  done < <(
    cat "$list"
    echo "rust-std|$rust_version|MIT OR Apache-2.0|$("$1" --print sysroot)"
  )
  printf '.balign 4\n.section .note.GNU-stack,"",%%progbits\n'
} >"$marks"
set -- "$@" "-Clink-arg=$marks"

# A later link takes only some members of an archive, so the marks go into each of the crate's own.
if [[ $kinds == *staticlib* ]]; then
  "$0" "$@" || exit
  cd "$folder" || exit
  archive=$PWD/lib$CARGO_CRATE_NAME$suffix.a
  [[ -f $archive ]] && cd "$(mktemp -d)" && cc -c "${archive%/*}/${marks##*/}" -o marks.o || exit 0
  ar t "$archive" | while read -r member; do
    [[ $member == "$CARGO_CRATE_NAME"[.-]*.o ]] || continue
    ar x "$archive" "$member" && ld -r "$member" marks.o -o marked && mv marked "$member" && ar rD "$archive" "$member"
  done
  exit 0
fi
