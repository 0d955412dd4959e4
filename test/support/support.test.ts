import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, test } from "vitest";
import { askPsAndLsof } from "./processes";
import { need } from "./programs";
import { Sandbox } from "./sandbox";
import { testFilesFor } from "./selection.mjs";
import { firstOutsideProjects } from "./temp-folder";

test("ps and lsof find a sandbox's processes, by variable or by folder, and no others", async (context) => {
  need("lsof", context);
  const [box, other] = [new Sandbox(), new Sandbox()];
  const stay = ["-e", "console.log(); setInterval(() => {}, 1e6)"];
  const byVariable = box.spawn([process.execPath, ...stay], { cwd: "../.." });
  const byFolder = box.spawn(["env", "-i", "/bin/sh", "-c", "echo; exec /bin/sleep 600"]);
  other.spawn(["sleep", "600"]);
  await expect.poll(() => byVariable.output.stdout + byFolder.output.stdout).toBe("\n\n");

  const pids = (processes) => new Set(processes.map(({ pid }) => pid));
  expect(pids(askPsAndLsof(box.root))).toEqual(pids([byVariable, byFolder]));
  expect(pids(box.processes())).toEqual(pids([byVariable, byFolder]));
});

test("temporary files go where no project encloses them", () => {
  const box = new Sandbox();
  mkdirSync(box.path("tmp"));

  expect(tmpdir()).toMatch(/oma-\w{6}$/);
  expect(firstOutsideProjects([box.path("tmp"), box.path("missing"), box.env.TMPDIR])).toBe(box.env.TMPDIR);
  expect(() => firstOutsideProjects([box.path("tmp")])).toThrow(box.path(".agents"));
});

test("each system gets the tests that it can run", () => {
  const samples = ["portable/containment", "cli/help", "run/containment", "install/package"];
  const chosen = (platform) => samples.filter((name) => testFilesFor(platform).includes(`test/${name}.test.ts`));

  expect(chosen("linux")).toEqual(samples.slice(0, 3));
  expect(chosen("darwin")).toEqual(samples.slice(0, 2));
  expect(chosen("win32")).toEqual(samples.slice(0, 1));
});
