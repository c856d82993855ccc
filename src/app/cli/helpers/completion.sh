# Completion for wheelworks. Printed by `wheelworks completion`.
# shellcheck shell=bash
declare -gA _wheelworks_words
# WORDS
_wheelworks() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
  # Bash makes three words of --option=value.
  if [[ $current == = ]]; then current=; fi
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  local command=${COMP_WORDS[1]} after="after ${COMP_WORDS[*]:1:COMP_CWORD-1}"
  if [[ -z ${_wheelworks_words[options $command]-} ]]; then command+=" ${COMP_WORDS[2]-}"; fi
  if [[ $current == -* ]]; then words=${_wheelworks_words[options $command]-}; fi
  words=${_wheelworks_words[$after]-${_wheelworks_words[values $command $previous]-$words}}
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
# With no reply, `-o default` has bash complete file names.
complete -o default -F _wheelworks wheelworks
