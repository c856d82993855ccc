#!/bin/sh
# Usage: MOUNT FOLDER REGISTRATION COMMAND...
# Registers qemu with the kernel for this user namespace alone, and then runs the command.
"$1" -t binfmt_misc binfmt_misc "$2" && printf %s "$3" >"$2/register" && shift 3 && exec "$@"
