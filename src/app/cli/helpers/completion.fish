# Completion for wheelworks. Printed by `wheelworks completion fish`.
function __wheelworks_words
    switch $argv[1]
# WORDS
        case '*'; return 1
    end
    return 0
end
function __wheelworks_offers
    set -l typed (commandline -opc) ''
    set -l current (commandline -ct)
    set -l name $typed[2]
    __wheelworks_words "options $name" >/dev/null; or set name "$typed[2] $typed[3]"
    set -l option (string match -r -- '^(--[^=]+)=' "$current")
    if set -q option[2]
        printf '%s\n' $option[1](__wheelworks_words "values $name $option[2]" | string split -n ' ')
        return
    end
    set -e typed[1]
    set -e typed[-1]
    begin
        __wheelworks_words "after $typed"; or __wheelworks_words "values $name $typed[-1]"
        or begin
            string match -q -- '-*' "$current"; and __wheelworks_words "options $name"
        end
    end | string split -n ' '
end
# With nothing to offer, fish completes file names.
complete -c wheelworks -f -n '__wheelworks_offers | string length -q' -a '(__wheelworks_offers)'
