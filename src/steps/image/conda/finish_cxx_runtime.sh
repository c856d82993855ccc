#!/bin/bash
# Runs with a newly assembled compiler. $1 is its libstdc++.a, in which all that the system's library offers is
# undefined. Leaves the two archives that cxx_runtime.cpp names in the working folder.
set -euo pipefail
export LC_ALL=C
mkdir work work/accessors
cd work
ar x "$1"
compile=(g++ -std=gnu++17 -O2 -fPIC -fno-exceptions -x c++ -c -)

# The standard streams are the system's. Since gcc 13, <iostream> leaves it to this symbol to start them.
rm ios_init.o globals_io.o
"${compile[@]}" -o ios_init.o <<'END'
#include <ios>
namespace std { void ios_base_library_init() {} }
static std::ios_base::Init streams __attribute__((init_priority(101)));
END

# Code that defines nothing any more would be linked all the same, with all that it refers to.
for object in *.o; do
  nm --extern-only --defined-only "$object" 2>/dev/null | awk '$3 !~ /^DW\.ref\./ { print "-u", $3 }' >roots
  if [[ -s roots ]]; then
    ld -r --gc-sections @roots "$object" -o kept
    strip --strip-unneeded kept -o "$object"
  else
    rm "$object"
  fi
done
nm --print-file-name --defined-only ./*.o >definitions

# share VERSION FUNCTION...
# These lead to state of which a process must have one: error categories, say, are compared by address. Where the
# policy is too old for them, they still go to the system's library if that has them when the program runs, and
# otherwise to the first library that brought them. Functions that belong together are linked together.
share() {
  local version=$1 name object source=
  for name in "${@:2}"; do
    object=$(awk -F : "/ T $name\$/ { print \$1 }" definitions)
    [[ $object ]] || return 0
    objcopy --redefine-sym "$name=own$name" "$object"
    source+="SHARE($name) "
  done
  "${compile[@]}" -o "accessors/$2.o" <<END
#include <dlfcn.h>
using Function = void* (*)(void*);
static Function choose(const char* name, Function first) {
  if (void* systems = dlvsym(RTLD_DEFAULT, name, "$version")) return reinterpret_cast<Function>(systems);
  dlerror();
  return first;
}
// The loader makes one object of an inline variable, even across libraries that are loaded apart.
#define SHARE(name) \
  extern "C" void* own##name(void*); \
  inline Function wheelworks_first##name = own##name; \
  extern "C" __attribute__((visibility("hidden"))) void* name(void* argument) { \
    static const Function chosen = choose(#name, wheelworks_first##name); \
    return chosen(argument); \
  }
$source
END
}
share GLIBCXX_3.4.20 _ZSt15get_new_handlerv
share GLIBCXX_3.4.20 _ZSt13get_terminatev _ZSt14get_unexpectedv
share GLIBCXX_3.4.21 _ZNSt3_V216generic_categoryEv _ZNSt3_V215system_categoryEv
share GLIBCXX_3.4.21 _ZSt17iostream_categoryv
share GLIBCXX_3.4.26 _ZNSt3pmr20get_default_resourceEv _ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE \
  _ZNSt3pmr19new_delete_resourceEv _ZNSt3pmr20null_memory_resourceEv

shopt -s nullglob
ar rcsD ../libstdc++_nonshared.a ./*.o
ar rcsD ../libstdc++_accessors.a accessors/*.o
cd ..
rm -r work
