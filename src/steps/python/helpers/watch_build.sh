#!/bin/bash
# Sourced by a wheel's build, after its `before`. See build_watch.h.
export PYTHONPATH=/build/wheelworks/site${PYTHONPATH:+:$PYTHONPATH}

# A compiler that is named by its path would pass the launcher by, and leave no processor marks. So the launcher's
# path takes its place, where that leads to the same program. An assembled image's gcc needs no launcher.
lead_through_launcher() {
  local launcher=/build/.compilers/bin command=${!1-}
  local program=${command%% *}
  local name=${program##*/}
  if [[ $program == /* && $program != /opt/toolchain/* && -f $launcher/$name &&
    $program -ef $(PATH=${PATH//$launcher:/} type -P "$name") ]]; then
    export "$1=$launcher/$name${command#"$program"}"
  fi
}
lead_through_launcher CC
lead_through_launcher CXX
lead_through_launcher FC

# Flags in these variables reach every file of their language. So a newer processor there is no choice at run time,
# whatever other code the wheel has.
note_raised_flags() {
  local name word words options macros
  for name in CPPFLAGS CFLAGS CXXFLAGS FFLAGS; do
    read -r -d '' -a words <<<"${!name-}" || true
    options=()
    for word in "${words[@]-}"; do [[ $word != -m* ]] || options+=("$word"); done
    ((${#options[@]})) || continue
    macros=$(gcc "${options[@]}" -E -dM /build/wheelworks/processor/by-macros.h 2>/dev/null) || continue
    if [[ $macros == *__WHEELWORKS_NEWER_PROCESSOR* ]]; then
      echo "${options[*]} in $name" >/build/out/.findings/raised-flags
    fi
  done
}
note_raised_flags
