// What home does with a job that says what no oma would.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Channel } from "../../lib/runners/link/channel";
import { expectExit, RemoteProject } from "./support/project";

const COMPLETED = { type: "verdict", verdict: { outcome: "completed", exitCode: 0 } };
const log = (name, text) => ({ type: "log", name, data: btoa(text) });

/** Runs one task for each script, side by side, and gives each task's status. */
async function runScripts(scriptsOf, task = {}) {
  const box = new RemoteProject({ ssh: "far" });
  const scripts = scriptsOf(box);
  box.config({ runners: Object.fromEntries(Object.keys(scripts).map((id) => [id, { ssh: id }])) });
  for (const [id, script] of Object.entries(scripts)) box.write(`../${id}.json`, script);
  const host = join(__dirname, "support/scripted-host.cjs");
  box.program("ssh", `until [ "$1" = -- ]; do shift; done; exec node "${host}" "${box.root}/$2.json"`);
  const work = task.agent ? {} : { run: "true" };
  const result = await box.parallel(Object.keys(scripts).map((id) => ({ id, runner: id, ...work, ...task })));
  const status = await box.status("s");
  return { box, result, status, ...Object.fromEntries(status.tasks.map((one) => [one.id, one])) };
}

/** A checkpoint whose tree has one file at `folder/name`. Its objects are made in a repository apart from the project's. */
function checkpointWith(box, folder, name) {
  const git = (input, ...words) =>
    execFileSync("git", ["-C", box.root, "--git-dir=other.git", ...words], { input, env: box.env });
  git("", "init", "--quiet", "--bare");
  const blob = String(git("planted", "hash-object", "-w", "--stdin")).trim();
  const inner = String(git(`100644 blob ${blob}\t${name}\n`, "mktree")).trim();
  const tree = String(git(`040000 tree ${inner}\t${folder}\n`, "mktree")).trim();
  const data = git(`${blob}\n${inner}\n${tree}\n`, "pack-objects", "--quiet", "--stdout").toString("base64");
  return [
    { type: "pack", data },
    { type: "checkpoint", head: box.git("rev-parse", "HEAD"), tree },
    { until: "saved" },
    COMPLETED,
  ];
}

test("a job reaches only its own task's files, logs and records", async () => {
  const { box, result, ...tasks } = await runScripts(
    (project) => ({
      honest: checkpointWith(project, "folder", "file"),
      upward: checkpointWith(project, "..", "planted"),
      "into-git": checkpointWith(project, ".git", "planted"),
      path: [log("1./../../planted.log", "x"), COMPLETED],
      "other-task": [log("1.honest.1.command.log", "x"), COMPLETED],
      record: [{ type: "record", record: { type: "stop", reason: "cancelled" } }, COMPLETED],
      long: [log("1.command.log", "x".repeat(2 ** 21)), COMPLETED],
      flood: [log("1.command.log", "x".repeat(5000)), COMPLETED],
    }),
    { max_log_mb: 0.001 },
  );

  expectExit(result, 1);
  expect(box.git("show", "oma/s/honest:folder/file")).toBe("planted");
  for (const id of ["upward", "into-git"])
    expect(tasks[id]).toMatchObject({ state: "failed", reason: expect.stringMatching(/hasDot/) });
  for (const id of ["path", "other-task"]) expect(tasks[id].reason).toContain("a log that is not its own");
  expect(tasks.record.reason).toContain("not valid");
  expect(tasks.long.reason).toContain("too long");
  expect(box.read(".agents/state/executions/s/logs/flood.1.command.log").length).toBeLessThan(1100);
  expect(box.events("stop")).toEqual([]);
  expect(existsSync(join(tasks.upward.worktree.path, "../planted"))).toBe(false);
  expect(box.has(".agents/state/executions/s/planted.log")).toBe(false);
});

test("a job can neither take back what others have spent, nor start another vendor", async () => {
  const usage = (costUsd) => ({
    type: "record",
    record: { type: "usage", vendor: "claude", usage: { tokens: 0, costUsd } },
  });

  const { status, vendor } = await runScripts(
    () => ({
      spender: [usage(2), COMPLETED],
      refunder: [usage(1), usage(-50), COMPLETED],
      vendor: [{ type: "admit", tree: "a", step: "agent", vendor: "codex" }, COMPLETED],
    }),
    { agent: "dev", task: "Work", vendor: "claude" },
  );

  expect(status.usage.costUsd).toBe(2);
  expect(vendor.reason).toContain("not the task's");
});

test("messages arrive whole and in order, however the stream is cut up and whatever else is printed on it", async () => {
  const noise = fc.constantFrom("", "\n", "Last login: today\r\n", "oma\n");
  const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  const property = fc.asyncProperty(
    fc.array(fc.tuple(noise, fc.string({ unit: "grapheme" }))),
    cuts,
    async (sent, sizes) => {
      const [input, output] = [new PassThrough(), new PassThrough()];
      const channel = new Channel({ input, output, maxLineBytes: 1000, parse: (value) => value });
      let bytes = Buffer.from(sent.map(([before, text]) => `${before}oma:${JSON.stringify({ text })}\n`).join(""));
      for (let turn = 0; bytes.length > 0; turn++) {
        input.write(bytes.subarray(0, sizes[turn % sizes.length]));
        bytes = bytes.subarray(sizes[turn % sizes.length]);
      }
      input.end();

      for (const [, text] of sent) expect(await channel.receive()).toEqual({ text });
      await expect(channel.receive()).rejects.toThrow("the link was closed");
    },
  );
  await fc.assert(property, { seed: 12, numRuns: 50 });
});
