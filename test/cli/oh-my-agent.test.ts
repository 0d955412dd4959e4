import { expect, test } from "vitest";
import { createProgram } from "../../lib/cli/program";
import { fakeClaude } from "../support/fake-claude";
import { Sandbox } from "../support/sandbox";

// From the --help of oh-my-agent 15.0.0.
test.each([
  ["agent spawn", "--fallback-vendors --task-id --vendor -w --workspace --isolation --read-only"],
  ["agent parallel", "--session-id --vendor -i --inline --no-wait"],
  ["agent review", "--vendor -p --prompt -w --workspace --no-uncommitted"],
  ["agent resume", "--project-root --dry-run --max-attempts"],
  ["agent begin", "--project-root -w --workspace"],
  ["agent verify", "--project-root --required"],
  ["agent finish", "--project-root"],
  ["agent status", "--project-root"],
  ["cleanup", "--dry-run -y --yes --json --output"],
  ["doctor", "--json --output"],
])("%s has %s", async (name, flags) => {
  const words = name.split(" ");
  const command = words.reduce(
    (above, word) => above.commands.find((one) => one.name() === word),
    await createProgram(words),
  );
  expect(command.options.flatMap(({ long, short }) => [long, short])).toEqual(expect.arrayContaining(flags.split(" ")));
});

test.each([
  "agent context backend",
  "install",
  "retro --help",
  "-g install",
  "agent spawn a b c --resumed-from r",
  "agent verify r --affected a.md",
  "doctor --heal-check=qa",
])("oma %s gets one line that names oh-my-agent", async (line) => {
  const stderr = expect.stringMatching(/^oma: .*oh-my-agent.*\n$/);
  expect(await new Sandbox().oma(line.split(" "))).toEqual({ code: 125, stdout: "", stderr });
});

test("--output json is --json", async () => {
  const { stdout } = await new Sandbox().oma(["cleanup", "--dry-run", "--output", "json"]);
  expect(JSON.parse(stdout)).toMatchObject({ dryRun: true, processes: [] });
});

test("tasks get the ids that oh-my-agent gives them", async () => {
  const box = new Sandbox();
  fakeClaude(box);
  box.write("sub/file", "");
  await box.oma(["agent", "parallel", "-i", "backend:one", "backend:two:./sub", "docs:three", "--session-id", "s"]);
  await box.oma(["agent", "spawn", "qa", "four", "s"]);
  expect((await box.status("s")).tasks.map(({ id }) => id)).toEqual(["backend-0", "backend-1", "docs-2", "qa"]);
  expect((await box.oma(["agent", "status", "s", "backend", "qa"])).stdout).toBe("backend:completed\nqa:completed\n");
});
