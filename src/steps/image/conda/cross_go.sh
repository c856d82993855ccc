#!/bin/bash
# Wraps go in a cross image. The host's go compiles for the image's architecture, and names that as
# its own.
go=/opt/tools/libexec/go
case $(uname -m) in
  aarch64) own=arm64 host=amd64 ;;
  *) own=amd64 host=arm64 ;;
esac
export GOARCH=${GOARCH:-$own}
set -o pipefail

case $1 in
  env)
    if [[ $# -gt 1 && " $*" != *' -'* ]]; then
      for name in "${@:2}"; do
        if [[ $name == GOHOSTARCH ]]; then echo "$own"; else "$go" env "$name" || exit; fi
      done
    else
      "$go" "$@" | sed "/GOHOSTARCH/s/$host/$own/"
    fi
    ;;
  version) "$go" "$@" | sed "/^go version /s/$host/$own/" ;;
  install)
    # go would put the programs in a subfolder, and refuses GOBIN.
    [[ $GOARCH == "$own" ]] || exec "$go" "$@"
    GOBIN='' "$go" "$@" || exit
    folders=$("$go" env GOPATH)
    bin=${folders%%:*}/bin
    [[ -d $bin/linux_$own ]] || exit 0
    mkdir -p "${GOBIN:-$bin}" && mv "$bin/linux_$own"/* "${GOBIN:-$bin}" && rmdir "$bin/linux_$own"
    ;;
  *) exec "$go" "$@" ;;
esac
