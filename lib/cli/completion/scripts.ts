// Each script hands oma the words up to the cursor, and gets back lines of a suggestion, a tab and its description.
// So the rules are written once, and a saved script never goes stale.

const bash = `
_oma() {
  local word suggestion words=()
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD}"; do words+=("--word=$word"); done
  COMPREPLY=()
  while IFS=$'\\t' read -r suggestion _; do
    COMPREPLY+=("$suggestion")
  done < <(oma completion bash "\${words[@]}" 2>/dev/null)
}
complete -o default -F _oma oma
`;

const zsh = `
#compdef oma
_oma() {
  local word suggestion description
  local -a typed suggestions
  for word in "\${(@)words[2,CURRENT-1]}" "$PREFIX"; do typed+=("--word=$word"); done
  oma completion zsh "\${typed[@]}" 2>/dev/null | while IFS=$'\\t' read -r suggestion description; do
    suggestions+=("$suggestion\${description:+:$description}")
  done
  if (( $#suggestions )); then _describe oma suggestions; else _files; fi
}
if [[ $funcstack[1] == _oma ]]; then _oma "$@"; else compdef _oma oma; fi
`;

const fish = `
function __oma_complete
    set -l current (commandline -ct)
    set -l words (commandline -opc)[2..] "$current"
    set -l suggestions (oma completion fish --word=$words 2>/dev/null)
    if set -q suggestions[1]
        printf '%s\\n' $suggestions
    else
        __fish_complete_path "$current"
    end
end
complete -c oma -f -a '(__oma_complete)'
`;

const powershell = `
Register-ArgumentCompleter -Native -CommandName oma -ScriptBlock {
    param($current, $command, $cursor)
    $earlier = $command.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor }
    $words = @($earlier | ForEach-Object { "--word=$($_.Extent.Text)" }) + "--word=$current"
    oma completion powershell @words 2>$null | ForEach-Object {
        $suggestion, $description = $_ -split "\`t"
        $tip = if ($description) { $description } else { $suggestion }
        [System.Management.Automation.CompletionResult]::new($suggestion, $suggestion, 'ParameterValue', $tip)
    }
}
`;

export const SCRIPTS = { bash, zsh, fish, powershell };
