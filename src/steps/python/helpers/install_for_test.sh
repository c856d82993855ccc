#!/bin/bash
# Sourced by a test. It installs the wheel under test, and names it in $WHEEL.
#   $1  "any-tag" if the wheel's tag may be newer than the image, or else "image-tag"
#   $2  the implementation, such as "cp"
#   $3  the wheel's architecture if /build/host-python is mounted, or else nothing
WHEEL=$(echo /build/in/wheels/*.whl)
export WHEEL
(
  wheels=(/build/in/wheels/*.whl)
  if [[ $1 == any-tag ]]; then
    # pip judges a wheel by its file's name, and would refuse such a tag.
    mkdir /tmp/wheels
    for wheel in "${wheels[@]}"; do
      name=${wheel##*/}
      ln -s "$wheel" "/tmp/wheels/${name%-*}-linux_$(uname -m).whl"
    done
    wheels=(/tmp/wheels/*)
  fi

  # This is `-m pip`, less the third of its time that goes on collecting garbage and freeing modules.
  pip=(-c 'import gc, os, runpy, sys; gc.disable(); sys.exit = os._exit; runpy.run_module("pip", run_name="__main__", alter_sys=True)')
  [[ $2 == cp ]] || pip=(-m pip)

  # pip takes seconds to start under emulation. So the host's Python runs it, under the other's name and tags.
  program=$PYTHON
  if [[ ${3-} ]]; then
    export PYTHONHOME=/build/host-python _PYTHON_HOST_PLATFORM=linux-$3
    program=/build/host-python/bin/python3
  fi

  # The install is forced, because a test requirement may have brought in the index's wheel of this very version.
  exec -a "$PYTHON" "$program" "${pip[@]}" --isolated --disable-pip-version-check install -q --no-index --no-deps \
    --no-compile --force-reinstall "${wheels[@]}"
)
