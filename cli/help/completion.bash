# shellcheck shell=bash
_rankfeed() {
    # Bash's own words break at the colon in an id.
    local words line=${COMP_LINE:0:COMP_POINT} offer
    # shellcheck disable=SC2162 # A backslash is to keep a word whole.
    read -a words <<<"$line"
    [[ $line == *[^\\][[:space:]] ]] && words+=('')
    local last=${words[-1]}
    local kept=${last%"${last##*[:=]}"}
    COMPREPLY=()
    while IFS= read -r offer; do
        COMPREPLY+=("$(printf %q "${offer#"$kept"}")")
    done < <("$1" complete -- "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _rankfeed rankfeed
