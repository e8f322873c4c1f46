# Completion for gnisim. It reads the commands, the options and their choices from --help.
_gnisim() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} choices=
  if [[ $COMP_CWORD == 1 && $word == -* ]]; then
    choices='--help --version'
  elif [[ $COMP_CWORD == 1 || $before == help ]]; then
    choices=$("$1" --help | sed -n 's/^  \([a-z+]*\) .*/\1/p')
  elif [[ $command == cc || $command == c++ || $command == ftn ]]; then
    :
  elif [[ $word == -* ]]; then
    choices=$("$1" "$command" --help 2>/dev/null | sed -n 's/^  *\(-[a-zA-Z][, ]*\)\{0,1\}\(--[a-z-]*\).*/\2/p')
  elif [ "$before" = --daemon ]; then
    choices=$("$1" status --list 2>/dev/null)
  elif [ "$before" = fault ]; then
    choices='add list remove clear'
  elif [[ $before == --fault || $command$before == faultadd ]]; then
    choices=$("$1" run --help | sed -n '/^A rule is/,$ s/^  \([a-z]*\) .*/\1/p')
  elif [ "$before" = --limit ]; then
    choices='mdd= fma= cq= ce= dla= registered='
    compopt -o nospace 2>/dev/null || :
  elif [[ $before == --* ]]; then
    choices=$("$1" "$command" --help 2>/dev/null | awk -v option="$before" '$1 == option && $2 ~ /^[a-z]+\|/ { gsub(/\|/, " ", $2); print $2 }')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -o bashdefault -F _gnisim gnisim
