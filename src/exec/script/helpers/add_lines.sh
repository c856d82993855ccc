#!/bin/bash
# Copies a native stack, and adds each frame's function, file and line from the debugging archives in the folder $1.
unpacked=$(mktemp -d)
for archive in "$1"/*.debug.tgz; do
  [[ ! -f $archive ]] || tar -xzf "$archive" -C "$unpacked"
done
frame='^( +#[0-9]+) .* in (.+)\+(0x[0-9a-f]+)$'
while IFS= read -r line; do
  if [[ $line =~ $frame ]]; then
    file=$(find "$unpacked" -type f -name "${BASH_REMATCH[2]}.debug" | head -n 1)
    if [[ $file ]] && { read -r function && read -r place; } < <(addr2line -f -e "$file" "${BASH_REMATCH[3]}"); then
      line="${BASH_REMATCH[1]} $function in ${BASH_REMATCH[2]}+${BASH_REMATCH[3]} at ${place% (*}"
    fi
  fi
  printf '%s\n' "$line"
done
