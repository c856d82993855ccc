#compdef wheelworks
# Completion for wheelworks. Printed by `wheelworks completion zsh`.
typeset -gA _wheelworks_words
_wheelworks_words=(
# WORDS
)
_wheelworks() {
  local command=$words[2] previous=$words[CURRENT-1] key="after ${words[2,CURRENT-1]}"
  (( ${+_wheelworks_words[options $command]} )) || command+=" $words[3]"
  if compset -P 1 '--*='; then previous=${IPREFIX%=}; fi
  (( ${+_wheelworks_words[$key]} )) || key="values $command $previous"
  (( ${+_wheelworks_words[$key]} )) || [[ $PREFIX != -* ]] || key="options $command"
  compadd -- ${=_wheelworks_words[$key]} || _files
}
# On $fpath this file is the function itself; when it is sourced, it only registers it.
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _wheelworks "$@"; else compdef _wheelworks wheelworks; fi
