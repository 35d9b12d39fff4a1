# shellcheck shell=bash
# Completion of tenon's commands and flags. The flags are read from its --help, and the rest is left to file names.
_tenon() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=() choices=
  case ${COMP_WORDS[1]} in
    serve | run | test | apply | dump | backup) command=("${COMP_WORDS[1]}") ;;
    odbc) command=(odbc install) ;;
    trino) command=(trino catalogs) ;;
  esac
  if [[ $previous == --format ]]; then
    choices="table csv tsv json markdown"
  elif [[ $previous == --set ]]; then
    choices=$("$1" --format csv --no-header -c 'SHOW ALL' | sed 's/,.*/=/')
    compopt -o nospace 2>/dev/null
  elif [[ $word == -* ]]; then
    choices=$("$1" "${command[@]}" --help | grep -E '^  -' | cut -c 1-30 | grep -oE -- '--[a-z-]+')
  elif ((COMP_CWORD == 1)); then
    choices="serve run test dump apply backup odbc trino "
  elif [[ $previous == odbc ]]; then
    choices=install
  elif [[ $previous == trino ]]; then
    choices=catalogs
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _tenon tenon
