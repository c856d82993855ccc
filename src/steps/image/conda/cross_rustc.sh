#!/bin/bash
# Stands before rustc in a cross image. cargo compiles build scripts for the host, where one that asks about its
# own machine would get the host's answer. So the project's own are compiled for the image's architecture
# instead, and run emulated. The libraries that they use are compiled a second time for that, by repeating
# cargo's commands. Macros, and the build scripts of dependencies, stay the host's.
rustc=/opt/tools/libexec/rustc
machine=$(uname -m)
target=$machine-unknown-linux-gnu
# In memory, because a command's variables may hold secrets.
commands=/dev/shm/rustc-commands
cure="build on such a machine, or accept a plain cross build with \`--allow cross\` (in a recipe, \`repair: {allow: [cross]}\`)"

# Sets crate, kind, folder, suffix and is_dependency from rustc's arguments.
read_arguments() {
  crate='' kind='' folder='' suffix='' is_dependency=''
  while (($#)); do
    case $1 in
      --crate-name) crate=$2 ;;
      --crate-type) kind=$2 ;;
      --out-dir) folder=$2 ;;
      extra-filename=*) suffix=${1#*=} ;;
      # cargo gives this for all but path dependencies.
      --cap-lints) is_dependency=yes ;;
    esac
    shift
  done
}

# Runs one of cargo's commands for the host, with every library exchanged for its twin.
compile_for_target() {
  local arguments=() library
  while (($#)); do
    case "$1 $2" in
      '-C linker='*) shift ;;
      '--extern '*.rlib | '--extern '*.rmeta)
        library=${2#*=}
        make_twin "${library%.*}" || return
        arguments+=(--extern "${2%%=*}=${library%/*}/$target/${library##*/}")
        shift
        ;;
      '-L dependency='*)
        arguments+=(-L "$2/$target" -L "$2")
        shift
        ;;
      *) arguments+=("$1") ;;
    esac
    shift
  done
  "$rustc" "${arguments[@]}" --target "$target"
}

# $1 is the path of a library of the host's, less its ending. The twin has its name, in a subfolder.
make_twin() (
  twins=${1%/*}/$target
  [[ ! -f $twins/${1##*/}.rlib ]] || exit 0
  mkdir -p "$twins"
  # Another build script may be compiling the same twin.
  draft=$(mktemp -d "$twins/draft.XXXXXX") || exit
  # shellcheck source=/dev/null
  source "$commands/${1##*/}" || exit
  for i in "${!command[@]}"; do
    [[ ${command[i]} != --out-dir ]] || command[i + 1]=$draft
  done
  # cargo would take its reports of finished files for the build script's.
  if ! said=$(compile_for_target "${command[@]}" 2>&1); then
    grep -v '"artifact"' <<<"$said" >&2
    exit 1
  fi
  rm -f "$draft"/*.d
  # The .rlib goes last, since it marks the twin as made.
  for file in "$draft"/*.rmeta "$draft"/*.rlib; do [[ ! -f $file ]] || mv "$file" "$twins"; done
  rm -r "$draft"
)

remember_library() {
  local command=("$@") name=lib$crate$suffix
  mkdir -p "$commands"
  rm -f "$folder/$target/$name".*
  {
    export -p
    printf 'cd %q\n' "$PWD"
    declare -p command
  } >"$commands/$name"
}

# cargo tells a build script that it runs on the host, and a cross image names the host's compiler.
write_launcher() {
  mv "$1" "$1.$machine"
  cat >"$1" <<END
#!/bin/bash
[[ \$TARGET != $target ]] || export HOST=$target HOST_CC=\${CC:-gcc} HOST_AR=\${AR:-ar}
"\${0%/*}/${1##*/}.$machine" "\$@" && exit
status=\$?
echo 'note: this build script ran emulated. If it needs programs or libraries of the host, $cure' >&2
exit \$status
END
  chmod +x "$1"
}

[[ " $* " != *' --target'[\ =]* ]] || exec "$rustc" "$@"
read_arguments "$@"
if [[ ! $CARGO_CRATE_NAME ]]; then
  # cargo asks about the host under that name, and a build script may be working for the host. Anybody else
  # expects a native compiler.
  # shellcheck disable=SC2153
  [[ $crate == ___ || ($HOST && $TARGET == "$HOST" && $TARGET != "$target") ]] || set -- "$@" --target "$target"
elif [[ " $WHEELWORKS_ALLOWED " == *' cross '* ]]; then
  :
elif [[ $crate == build_script_* && ! $is_dependency ]]; then
  if ! compile_for_target "$@"; then
    # An error in the script itself is best told by the compiler alone.
    "$rustc" "$@" 2>/dev/null || exit
    echo "error: guard cross: the build script of $CARGO_PKG_NAME compiles only for the host, whose answers" \
      "are not those of $machine: $cure" | tee /build/.finding.guard.cross >&2
    exit 1
  fi
  write_launcher "$folder/$crate$suffix"
  exit
elif [[ $kind == lib || $kind == rlib ]]; then
  remember_library "$@"
fi
exec "$rustc" "$@"
