#compdef rankfeed
_rankfeed() {
    local -a offers
    offers=(${(f)"$(${words[1]} complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
    compadd -a offers || _files
}
if [[ $funcstack[1] == _rankfeed ]]; then _rankfeed; else compdef _rankfeed rankfeed; fi
