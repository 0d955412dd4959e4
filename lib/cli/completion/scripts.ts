// Each script hands oma the words up to the cursor, and gets back lines of a candidate, a tab and its description.
// So the rules are written once, and a saved script never goes stale.

const bash = `
_oma() {
  local word candidate words=()
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD}"; do words+=("--word=$word"); done
  COMPREPLY=()
  while IFS=$'\\t' read -r candidate _; do
    COMPREPLY+=("$candidate")
  done < <(oma completion bash "\${words[@]}" 2>/dev/null)
}
complete -o default -F _oma oma
`;

const zsh = `
#compdef oma
_oma() {
  local word candidate description
  local -a typed candidates
  for word in "\${(@)words[2,CURRENT-1]}" "$PREFIX"; do typed+=("--word=$word"); done
  oma completion zsh "\${typed[@]}" 2>/dev/null | while IFS=$'\\t' read -r candidate description; do
    candidates+=("$candidate\${description:+:$description}")
  done
  if (( $#candidates )); then _describe oma candidates; else _files; fi
}
if [[ $funcstack[1] == _oma ]]; then _oma "$@"; else compdef _oma oma; fi
`;

const fish = `
function __oma_complete
    set -l current (commandline -ct)
    set -l words (commandline -opc)[2..] "$current"
    set -l candidates (oma completion fish --word=$words 2>/dev/null)
    if set -q candidates[1]
        printf '%s\\n' $candidates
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
        $candidate, $description = $_ -split "\`t"
        $tip = if ($description) { $description } else { $candidate }
        [System.Management.Automation.CompletionResult]::new($candidate, $candidate, 'ParameterValue', $tip)
    }
}
`;

export const SCRIPTS = { bash, zsh, fish, powershell };
