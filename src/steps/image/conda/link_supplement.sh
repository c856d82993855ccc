#!/bin/bash
# Links the supplement, in the working folder: see cxx_supplement.h.
# $1 is its name, and $2 a function of glibc's that is new in the image's level. $3 and $4 list the symbols to
# take from libstdc++ and from libgcc.
set -euo pipefail
name=$1
read -ra of_libstdcxx <<<"$3"
read -ra of_libgcc <<<"$4"

# That function keeps any auditor from promising the wheel to systems with an older runtime.
cat >start.cpp <<END
#include <ios>
static std::ios_base::Init streams;
extern "C" void level_function() __asm__("$2");
extern "C" { __attribute__((visibility("default"))) void (*wheelworks_level)() = level_function; }
namespace std { void ios_base_library_init() {} }
END

# The toolchain hides what it takes from an archive of the usual name.
cp "$(g++ -print-file-name=libstdc++_nonshared.a)" newer.a
parts=(start.cpp "${of_libstdcxx[@]/#/-u}" newer.a)

# libgcc hides its own functions, so each gets another name and is reached by a jump.
if ((${#of_libgcc[@]})); then
  jump=jmp
  [[ $(gcc -dumpmachine) != aarch64* ]] || jump=b
  ld -r "${of_libgcc[@]/#/-u}" "$(gcc -print-libgcc-file-name)" -o arithmetic.o
  for symbol in "${of_libgcc[@]}"; do
    objcopy --redefine-sym "$symbol=own$symbol" arithmetic.o
    printf '.globl %s\n.type %s, %%function\n%s: %s own%s\n' "$symbol" "$symbol" "$symbol" "$jump" "$symbol"
  done >jumps.s
  parts+=(jumps.s arithmetic.o)
fi

printf '{ global: %s local: *; };\n' "$(printf '%s; ' wheelworks_level "${of_libstdcxx[@]}" "${of_libgcc[@]}")" >exports
g++ -O2 -fPIC -shared -s "${parts[@]}" -o "$name" \
  -Wl,-soname,"$name",--version-script=exports,--gc-sections,-z,defs,-z,nodelete,-z,noexecstack
