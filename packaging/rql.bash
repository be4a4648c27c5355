# Completion for rql, xretractor, xqry and xtrdb. It asks the programs themselves, so it cannot fall behind them.
# shellcheck shell=bash

_rql() {
  local program=$1 word=$2 previous=$3 command=() words
  [[ $program == *rql && $COMP_CWORD -gt 1 ]] && command=("${COMP_WORDS[1]}")
  local help
  help=$("$program" "${command[@]}" --help 2>/dev/null)

  if [[ $previous =~ ^--(enable|disable|print-before|print-after|stop-before|stop-after|start-after)$ ]]; then
    words=$("$program" plugins 2>/dev/null | awk '$1 == "pass" { print $2 }')
  elif [[ $previous == --* && $help =~ $previous\ ([a-z]+\|[a-z|]+) ]]; then
    words=${BASH_REMATCH[1]//|/ }
  elif [[ $word == -* ]]; then
    words=$(grep -oE -- '--[a-z][a-z-]*' <<<"$help" | sort -u)
  else
    words=$(sed -n '/^Subcommands:/,$ s/^  \([a-z]\+\) .*/\1/p' <<<"$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _rql rql xretractor xqry xtrdb
