import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox";

const ROOT = join(__dirname, "../..");

test("the demo ends at its deadline, exits with 0, and leaves nothing", async () => {
  const box = new Sandbox();
  const demo = [process.execPath, "--import", require.resolve("tsx"), join(ROOT, "scripts/demo.ts")];
  const before = readdirSync(join(ROOT, "examples"), { recursive: true });
  const { code, stdout, stderr } = await box.spawn(demo).done;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/stand-in.* 0 are running/s)]);
  expect(stderr).toMatch(/passes +completed.*keeps-failing +timeout.*leaves-a-daemon +timeout/s);
  expect(readdirSync(box.env.TMPDIR).filter((name) => name.startsWith("oma"))).toEqual([]);
  expect(readdirSync(join(ROOT, "examples"), { recursive: true })).toEqual(before);
  await expect.poll(() => box.processes()).toEqual([]);
});

test("the example task file is valid under the example config", async () => {
  const box = new Sandbox();
  for (const name of ["claude", "codex"]) box.program(name, "exit 1");
  box.config(readFileSync(join(ROOT, "examples/oma-config.yaml")));
  box.initGit();
  const { code, stdout, stderr } = await box.oma([
    "agent",
    "parallel",
    join(ROOT, "examples/tasks.yaml"),
    "--dry-run",
    "--json",
  ]);
  expect([code, stderr]).toEqual([0, ""]);
  expect(JSON.parse(stdout).tasks).toMatchObject([
    { id: "api", vendors: ["claude"], reserveMs: 120_000 },
    { id: "banner", needs: ["api"] },
    { id: "docs", vendors: ["codex"] },
    { id: "build", run: ["npm", "run", "build"] },
  ]);
});
