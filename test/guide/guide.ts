import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";

const GUIDE = readFileSync(join(__dirname, "../../docs/guide.md"), "utf8");

/** Adds a file for its task. As the fixer, it needs two attempts. */
const CLAUDE = `
prompt=$(cat)
echo "$OMA_EXECUTION_ID" >>"$OMA_TASK_ID.txt"
case $prompt in *changelog*) echo fixed >CHANGELOG ;; esac
echo '{"type":"system","subtype":"init","session_id":"00000000-0000-4000-8000-000000000001"}'
echo '{"type":"result","subtype":"success","is_error":false,"num_turns":1,"result":"Done.","total_cost_usd":0.25}'`;
const NPM = '[ "$1" = ci ] || [ ! -e fixer.txt ] || [ "$(wc -l <fixer.txt)" -ge 2 ]';

/** Types every shell block of the guide into `box`, with whichever oma is on its PATH, and checks what the guide promises. */
export async function followGuide(box) {
  box.program("claude", CLAUDE);
  box.program("npm", NPM);
  for (const [, name, content] of GUIDE.matchAll(/^```yaml\n# (\S+)\n(.*?)^```/gms)) box.write(name, content);
  box.initGit();
  const env = { GITHUB_STEP_SUMMARY: box.path("../summary.md") };

  for (const [, script] of GUIDE.matchAll(/^```sh\n(.*?)^```/gms)) {
    const { code, stdout, stderr } = await box.sh(`set -e\n${script}`, { env });
    expect(code, `${script}\n${stdout}${stderr}`).toBe(0);
  }

  const landed = ["CHANGELOG", "api.txt", "docs.txt", "fixer.txt", "logs.txt", "tasks.yaml"];
  expect(box.git("ls-tree", "--name-only", "main").split("\n")).toEqual(landed);
  expect([box.read("api.txt"), box.read("fixer.txt")]).toEqual(["lunch\n", "night\n".repeat(3)]);
  expect(box.git("branch", "--list", "oma/lunch/*")).toBe("");
  expect(box.read("../summary.md")).toContain("completed");
  expect(box.read("artifacts/patches/api.patch")).toContain("+ci");
}
