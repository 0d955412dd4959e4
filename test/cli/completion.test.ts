import { describe, expect, test } from "vitest";
import { findOnPath } from "../../scripts/tools";
import { Sandbox } from "../support/sandbox";

/** Presses Tab in an interactive shell on a terminal, then has the shell print the line that came of it. */
const TYPIST = String.raw`
zmodload zsh/zpty
zpty shell "$1"
zpty -w shell "$2; echo READY\$((1+1))"
zpty -r shell out '*READY2*'
zpty -w shell "$3"$'\t\C-a'"printf '%s ' >line "$'\C-e'"; echo DONE\$((1+1))"
zpty -r shell out '*DONE2*'
zpty -d shell
cat line`;

const typeIn = (shell, setup) => (_path, line) => ["zsh", "-fc", TYPIST, "typist", shell, setup, line];
const lastWord = ({ stdout }) => stdout.trim().split(/[ \n]/).at(-1);

const SHELLS = {
  bash: { needs: "zsh", ask: typeIn("bash --norc -i", 'eval "$(oma completion bash)"'), read: lastWord },
  zsh: {
    needs: "zsh",
    ask: typeIn("zsh -fi", 'bindkey -e; autoload compinit; compinit -uD; eval "$(oma completion zsh)"'),
    read: lastWord,
  },
  fish: {
    needs: "fish",
    ask: (path, line) => [path, "--no-config", "-c", "oma completion fish | source; complete -C $argv[1]", line],
    read: ({ stdout }) => stdout.replace(/\t.*/g, "").trim(),
  },
  powershell: {
    needs: "pwsh",
    ask: (path, line) => [
      path,
      "-NoProfile",
      "-Command",
      `oma completion powershell | Out-String | Invoke-Expression
       (TabExpansion2 '${line}' ${line.length}).CompletionMatches.CompletionText`,
    ],
    read: ({ stdout }) => stdout.trim().replace("./", ""),
  },
};

describe.each(Object.entries(SHELLS))("%s", (_name, { needs, ask, read }) => {
  const path = findOnPath(needs);
  test.skipIf(!path).each([
    ["oma agent par", "parallel"],
    ["oma run --dead", "--deadline"],
    ["oma agent spawn a b --permissions re", "read-only"],
    ["oma agent spawn a b --isolation=wo", "--isolation=worktree"],
    ["oma agent cancel ", "nightly"],
    ["oma agent parallel tas", "tasks.yaml"],
  ])("completes %j", async (line, completed) => {
    const box = new Sandbox();
    box.write("tasks.yaml", "");
    box.write(".agents/state/executions/nightly/journal.jsonl", "");
    const env = { TERM: "xterm", DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1", POWERSHELL_TELEMETRY_OPTOUT: "1" };
    expect(read(await box.spawn(ask(path, line), { env }).done)).toBe(completed);
  });
});

test.each([
  ["hidden commands", ["agent", "wo"]],
  ["the flags of the command that run runs", ["run", "sleep", "--"]],
  ["a folder's name that a shell would run", ["agent", "cancel", ""]],
])("does not offer %s", async (_what, words) => {
  const box = new Sandbox();
  box.write(".agents/state/executions/$(date)/journal.jsonl", "");
  const answer = await box.oma(["completion", "bash", ...words.map((word) => `--word=${word}`)]);
  expect(answer).toEqual({ code: 0, stdout: "", stderr: "" });
});
