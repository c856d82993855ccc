#!/bin/bash
# Sourced by cibuildwheel's `before-all`, and by a build that states `isolated`. Their scripts get a Python environment
# of their own, which stands for the image's Python with a writable site-packages.
outer_env=/build/outer-env
# The home folder outlasts `before-all`, which may leave programs elsewhere that run in its environment.
[[ ! -w /usr/local/bin ]] || outer_env=$HOME/.before-all

# $1 is the image's Python.
enter_outer_env() {
  local pip
  "$1" -m venv --without-pip --system-site-packages "$outer_env"
  for pip in pip pip3 "${1%/*}"/pip3.*; do
    printf '#!/bin/sh\nexec %s/bin/python -m pip "$@"\n' "$outer_env" >"$outer_env/bin/${pip##*/}"
    chmod +x "$outer_env/bin/${pip##*/}"
  done
  export PYTHON=$outer_env/bin/python VIRTUAL_ENV=$outer_env
  local folders=/build/wheelworks/outer:$outer_env/bin
  if [[ $PATH == */build/env/bin* ]]; then PATH=${PATH//\/build\/env\/bin/$folders}; else PATH=$folders:$PATH; fi
  # The official images have pipx put its programs on PATH.
  if [[ -w /usr/local/bin ]]; then : "${PIPX_BIN_DIR:=/usr/local/bin}"; else : "${PIPX_BIN_DIR:=$outer_env/bin}"; fi
  export PIPX_BIN_DIR
  unset UV_SYSTEM_PYTHON
}

# The programs that `before` installed stay on PATH, behind those of the build's requirements.
leave_outer_env() {
  if [[ ! $(command -v python) -ef $PYTHON ]]; then
    echo "error: \`python\` is $(command -v python), not the Python to build for; add to the end of PATH instead" >&2
    return 1
  fi
  export PYTHON=/build/env/bin/python VIRTUAL_ENV=/build/env PATH=/build/env/bin:$PATH
}

# For a build that is not isolated: the recipe's `requires` serve where `before` has installed nothing of the name.
fall_back_on_requires() {
  echo /build/env/lib/*/site-packages >"$(echo "$outer_env"/lib/*/site-packages)/requires.pth"
  PATH=$PATH:/build/env/bin
}
