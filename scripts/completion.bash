# Bash completion for tcollect, gensyms and tprof. The options come from each tool's own --help.
# shellcheck shell=bash

# Prints "FLAG VALUE" for each flag of the tool, where VALUE is the help's name for what it takes.
_tprof_options() {
    "$1" --help 2>/dev/null | awk -F '  +' '/^  -/ {
        sub(/\[=.*/, "", $2)
        count = split($2, words, /,? /)
        value = words[count] ~ /^-/ ? "" : words[count]
        for (i = 1; i <= count && words[i] ~ /^-/; i++)
            print words[i], value
    }'
}

# _tprof_choices TOOL FLAG: the words that the flag's help lists, as "a (the default), b or c; …".
_tprof_choices() {
    "$1" --help 2>/dev/null |
        awk -v flag="$2" '/^  -/ { listing = $1 == flag; $1 = $2 = "" } listing' |
        sed -E 's/\(the default\)|,| or( |$)/ /g; /;/ { s/;.*//; q }'
}

# Each of these adds to COMPREPLY what starts with $current.
_tprof_offer() {
    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen "$@" -- "$current")
}

# _tprof_offer_files [ENDING...]: directories, and files with one of the endings or else any.
_tprof_offer_files() {
    local ending
    compopt -o filenames 2>/dev/null
    (($#)) || _tprof_offer -f
    (($# == 0)) || _tprof_offer -d
    for ending; do
        _tprof_offer -f -X "!*.$ending"
    done
}

# Completes the last item of a list with commas.
_tprof_offer_items() {
    local before=${current%"${current##*,}"}
    local current=${current##*,}
    _tprof_offer -P "$before" "$@"
}

# _tprof_offer_value TOOL FLAG VALUE
_tprof_offer_value() {
    local collector=tcollect
    [[ $1 != */* ]] || collector=${1%/*}/tcollect
    case $2:$3 in
    *:VIEW | *:FORMAT | *:ORDER | *:LENGTH) _tprof_offer -W "$(_tprof_choices "$1" "$2")" ;;
    --color:*) _tprof_offer -W 'auto always never' ;;
    --stacks:*) _tprof_offer -W 'cfi fp none' ;;
    --backend:*) _tprof_offer -W 'auto perf ptrace' ;;
    --control:*) _tprof_offer -W 'on off stop' ;;
    --event:* | *:EVENT*)
        _tprof_offer_items -W "$("$collector" --list-events 2>/dev/null | awk '/^[^ ]/ { print $1 }')"
        ;;
    *:PID*) _tprof_offer_items -W "$(cd /proc && echo [0-9]*)" ;;
    *:DIR*)
        compopt -o filenames 2>/dev/null
        _tprof_offer -d
        ;;
    *:TRACE* | *:ROOT | --base:*) _tprof_offer_files trc ;;
    *:*FILE* | *:BINARY* | *:*KERNEL*) _tprof_offer_files ;;
    esac
}

# Completes the command that starts at that word, by its own rules where bash-completion is loaded.
_tprof_offer_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)) && [[ $current != */* ]]; then
        _tprof_offer -c
    else
        _tprof_offer_files
    fi
}

_tprof_complete() {
    local tool=${COMP_WORDS[0]/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]} at flag value
    local -A takes=()
    COMPREPLY=()
    for ((at = 1; at < COMP_CWORD; at++)); do
        if [[ ${COMP_WORDS[at]} == -- || ${COMP_WORDS[at]} =~ ^(-[a-zA-Z]*x|--execute)$ ]]; then
            _tprof_offer_command $((at + 1))
            return
        fi
    done
    while read -r flag value; do
        takes[$flag]=$value
    done < <(_tprof_options "$tool")

    # Bash makes words of the '=' in --view=lines and of the ':' in a search path.
    at=$((COMP_CWORD - 1))
    if [[ $current == [=:] ]]; then
        current='' at=$COMP_CWORD
    fi
    while ((at > 2)) && [[ ${COMP_WORDS[at]} == : ]]; do
        at=$((at - 2))
    done
    [[ ${COMP_WORDS[at]} != = ]] || at=$((at - 1))
    flag=${COMP_WORDS[at]:-none}
    [[ $flag != -[!-]?* ]] || flag=-${flag: -1}

    if [[ $current == -* ]]; then
        _tprof_offer -W "${!takes[*]}"
    elif [ -n "${takes[$flag]:-}" ]; then
        _tprof_offer_value "$tool" "$flag" "${takes[$flag]}"
    else
        _tprof_offer_files trc syms
    fi
    return 0
}

complete -F _tprof_complete tcollect gensyms tprof
