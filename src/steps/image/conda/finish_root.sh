#!/bin/bash
# Runs in a newly assembled root. What it leaves in the working folder is added to that root.
set -eu

# ctypes.util.find_library reads this cache.
mkdir etc
ldconfig -i -X -C "$PWD/etc/ld.so.cache" -f /dev/null /lib64 /usr/lib64

# glibc 2.17 lacks C.UTF-8.
locale=usr/lib64/locale/C.utf8
if [[ ! -d /$locale ]]; then
  mkdir -p "$locale"
  {
    printf 'LC_CTYPE\ncopy "i18n"\nEND LC_CTYPE\n'
    for category in LC_COLLATE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME; do
      printf '%s\ncopy "POSIX"\nEND %s\n' "$category" "$category"
    done
  } >definition
  # Status 1 is for warnings, about the categories that get defaults.
  localedef --force --charmap UTF-8 --inputfile ./definition "./$locale" || [[ $? == 1 ]]
  rm definition
fi
