#!/bin/bash
# Sourced ahead of a build's `before`. See build_watch.h.

# A source's files are dated in the past, so any write shows in the time. Bytecode is each Python's own.
list_source() {
  (cd "$SOURCE" && find . \( -name .git -o -name __pycache__ \) -prune -o ! -type d -exec stat -c %Y,%s,%a,%n {} +)
}
list_source >/tmp/.source-before

# A file that was edited is listed twice, once as it was. An edit builds on any earlier one, so there a tab and
# the checksum of the outcome follow the name.
list_changes() {
  local names name
  names=$(list_source | sort - /tmp/.source-before | uniq -u | cut -d / -f 2- | sort)
  uniq -u <<<"$names" | sed '/^$/d'
  uniq -d <<<"$names" | while IFS= read -r name; do
    printf '%s\t%s\n' "$name" "$(cksum 2>&- <"$SOURCE/$name")"
  done
}
