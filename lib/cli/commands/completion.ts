import { Argument, type Command, Option } from "commander";
import { EXIT } from "../../errors";
import { type CreateProgram, onRun } from "../command";
import { SCRIPTS } from "../completion/scripts";
import { complete } from "../completion/suggestions";
import { printLines } from "../output";

export function define(command: Command, createProgram: CreateProgram): void {
  command
    .description("print a script that completes commands, flags and session ids in your shell")
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    // How the scripts call back. Each word is joined to its flag, because PowerShell drops an empty argument.
    .addOption(new Option("--word <word>").hideHelp().argParser((word, words: string[] = []) => [...words, word]));
  const examples = [
    'eval "$(oma completion bash)"    # in ~/.bashrc',
    'eval "$(oma completion zsh)"     # in ~/.zshrc, after compinit',
    "oma completion fish | source     # in ~/.config/fish/config.fish",
    "oma completion powershell | Out-String | Invoke-Expression    # in $PROFILE",
  ];
  onRun(command, examples, ({ word }: { word?: string[] }, shell: keyof typeof SCRIPTS) =>
    completion(shell, word, createProgram),
  );
}

async function completion(
  shell: keyof typeof SCRIPTS,
  words: string[] | undefined,
  createProgram: CreateProgram,
): Promise<number> {
  if (words === undefined) {
    printLines([SCRIPTS[shell].trim()]);
  } else {
    const suggestions = complete(await createProgram([]), words);
    printLines(suggestions.map(({ value, description }) => `${value}\t${description}`));
  }
  return EXIT.ok;
}
