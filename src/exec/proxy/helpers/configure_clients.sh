#!/bin/sh
# Usage: JAVA-OPTION COMMAND...
# Writes the settings that some clients take only from a file, and then runs the command.

# Bazel clears Java's variables, and may bring a Java of its own.
echo "startup --host_jvm_args=$1" >>"$HOME/.bazelrc" || exit
shift

# Without this option, curl shows the proxy's "200" before the server's status. It came with curl 7.54.
# A stand-in is not asked, since the run would then add curl for a script that never wanted it.
real_curl=$(
  IFS=:
  for folder in $PATH; do
    case $folder in */stand-ins*) ;; *) [ -x "$folder/curl" ] && echo "$folder/curl" && break ;; esac
  done
)
if "$real_curl" --suppress-connect-headers --help >/dev/null 2>&1; then
  echo suppress-connect-headers >>"$HOME/.curlrc" || exit
fi
exec "$@"
