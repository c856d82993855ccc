#!/bin/bash
# Wraps bazel in a cross image. Its Java runtime knows the true processor, and select() would follow that.
[[ " $WHEELWORKS_ALLOWED " != *' cross '* ]] || exec /opt/tools/libexec/bazel "$@"
echo "error: guard cross: Bazel would configure this build for the host, not for $(uname -m): build on such a" \
  "machine, or accept it with \`--allow cross\` (in a recipe, \`repair: {allow: [cross]}\`)" |
  tee /build/.finding.guard.cross >&2
exit 1
