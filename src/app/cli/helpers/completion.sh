# Completion for wheelworks. Printed by `wheelworks completion`.
# shellcheck shell=bash
_wheelworks() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
  # Bash makes three words of --option=value.
  if [[ $current == = ]]; then current=; fi
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  case "${COMP_WORDS[*]:1:COMP_CWORD-1}" in
    @CASES@) ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
# With no reply, `-o default` has bash complete file names.
complete -o default -F _wheelworks wheelworks
