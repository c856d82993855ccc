#!/bin/bash
# Compiles crash_stack.c, with the options that it is given. See debugging.h.
# With its own hidden unwinder, the handler loads no library that the wheel under test might then lean on.
read -r -a compiler <<<"${CC:-gcc}"
handler=/build/out/crash_stack.so
"${compiler[@]}" -std=gnu99 -O1 -shared -fPIC -static-libgcc -Wl,-z,now,--exclude-libs,ALL "$@" \
  '-DSTACK_FILE="/tmp/.native-stack"' -o "$handler" /build/wheelworks/crash_stack.c &&
  LD_PRELOAD=$handler env true && exit

# A handler that the image's programs cannot load would fail every test.
rm -f /build/out/*
echo 'tests in this image will crash without a native stack'
