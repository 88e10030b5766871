function __rankfeed_offers
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l last (commandline --current-token)
    $words[1] complete -- $words[2..] "$last" 2>/dev/null; or true
end
complete --command rankfeed --no-files --arguments '(__rankfeed_offers)'
complete --command rankfeed --force-files --condition '__fish_seen_subcommand_from import export'
