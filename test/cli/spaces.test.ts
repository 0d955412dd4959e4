import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { copyOfOma } from "../support/copy";
import { Sandbox } from "../support/sandbox";

test("work goes from worktree to branch with a space in the project, the home, the state and oma itself", async () => {
  const parent = join(tmpdir(), "Application Support (é) & co");
  mkdirSync(parent, { recursive: true });
  vi.stubEnv("TMPDIR", parent);
  const box = new Sandbox();
  const parts = ["bin", "dist", "policies", "build/Release/oma.node", "build/Release/oma-keeper"];
  box.program("oma", `exec "${process.execPath}" "${copyOfOma(box, parts)}" "$@"`);
  box.config({ default_cli: "mine", vendors: { mine: { command: ["sh", "-c", 'cat "my secret" >"new file"'] } } });
  box.write(".gitignore", "my secret\n");
  box.write("my secret", "copied\n");
  box.initGit();
  const task = { agent: "dev", task: "Write", copy: ["my secret"], verify: 'oma run -- test -s "new file"' };
  box.write("../my tasks.yaml", { tasks: [task] });

  const outcome = await box.sh(`set -e
    oma agent parallel "../my tasks.yaml" --session-id s --isolation worktree --no-wait
    oma agent wait s
    oma agent land s
    oma agent prune s`);
  expect(outcome.code, outcome.stderr).toBe(0);
  expect(box.git("show", "main:new file")).toBe("copied");
  expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
});
