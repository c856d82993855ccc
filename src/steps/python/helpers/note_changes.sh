#!/bin/bash
# Sourced ahead of a build's `before`. See carried_files.h.

# A source's files are dated in the past, so any write shows in the time. Bytecode is each Python's own.
list_source() {
  (cd "$SOURCE" && find . \( -name .git -o -name __pycache__ \) -prune -o ! -type d -exec stat -c %Y,%s,%a,%n {} +)
}
list_source >/tmp/.source-before

list_changes() {
  list_source | sort - /tmp/.source-before | uniq -u | cut -d / -f 2- | sort -u
}
