import { expect, test } from "vitest";
import { Project } from "./project";

const AWKWARD = "- fix \"it\" and 'it'\n\n  $(touch ran) `touch ran` $& %PATH% & {prompt} é😀 \\";
const HUGE = "0123456789 abcdé\n".repeat(60_000);

const vendors = {
  stdin: { command: ["sh", "-c", "cat >received"] },
  argument: { command: ["sh", "-c", 'printf %s "$1" >received; cat >stdin', "sh", "{prompt}"] },
  deaf: { command: ["true"] },
};

test.each(["stdin", "argument"])("an awkward prompt arrives exactly, by %s", async (vendor) => {
  const box = new Project({ vendors });

  const { code } = await box.spawnAgent(AWKWARD, "--vendor", vendor);

  expect(code).toBe(0);
  expect(box.read("received")).toBe(AWKWARD);
  expect(box.has("ran")).toBe(false);
});

test("a prompt that looks like a flag can follow --", async () => {
  const box = new Project({ vendors });

  await box.agent("spawn", "--vendor=argument", "--", "dev", "--help");

  expect([box.read("received"), box.read("stdin")]).toEqual(["--help", ""]);
});

test("a 1 MB prompt arrives whole, from a file and from stdin", async () => {
  const box = new Project({ vendors });

  await box.spawnAgent(box.write("prompt.md", HUGE), "--vendor=stdin");
  expect(box.read("received") === HUGE).toBe(true);

  await box.oma(["agent", "spawn", "dev", "-", "--vendor=stdin"], { input: `${AWKWARD}${HUGE}` });
  expect(box.read("received") === `${AWKWARD}${HUGE}`).toBe(true);
});

test("a 1 MB prompt does no harm to a program that never reads it", async () => {
  const box = new Project({ vendors });

  expect((await box.spawnAgent(box.write("prompt.md", HUGE), "--vendor=deaf")).code).toBe(0);
});

test("a prompt too long for an argument says how to send it, and is not retried", async () => {
  const box = new Project({ vendors });

  const { code, stderr } = await box.spawnAgent(box.write("prompt.md", HUGE), "--vendor=argument", "--retries=2");

  expect(code).toBe(126);
  expect(stderr).toMatch(/too long.*"\{prompt\}".*stdin/i);
  expect(await box.task()).toMatchObject({ state: "failed", attempts: 1 });
});
