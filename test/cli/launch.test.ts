import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dropSlowImport, requirePatchedCommander } from "../../scripts/build/commander-patch";
import { copyOfOma } from "../support/copy";
import { Sandbox } from "../support/sandbox";

function installed() {
  const box = new Sandbox();
  const oma = copyOfOma(box, ["bin", "dist", "build/Release/oma.node", "build/Release/oma-keeper"]);
  const cache = join(box.root, "copy/dist/compile-cache");
  const run = (words = "run echo hi") => box.sh(`umask 0; exec node "${oma}" ${words}`);
  const files = () => readdirSync(cache).map((name) => join(cache, name));
  return { run, cache, files };
}

const RAN = { code: 0, stdout: "hi\n", stderr: "" };

test("keeps its bytecode private, and writes it once", async () => {
  const { run, cache, files } = installed();
  const writeTimes = () => files().map((path) => statSync(path).mtimeMs);
  expect(await run()).toEqual(RAN);
  const before = writeTimes();

  expect(await run()).toEqual(RAN);
  expect(writeTimes()).toEqual(before);
  for (const path of [cache, ...files()]) expect(statSync(path).mode & 0o077, path).toBe(0);
});

test.for([
  ["cut short", (bytes) => bytes.subarray(0, 1000)],
  ["with a block of zeros", (bytes) => bytes.fill(0, 40_000, 72_000)],
  ["with one wrong bit", (bytes) => bytes.fill(bytes[50_000] ^ 1, 50_000, 50_001)],
  ["from another Node", (bytes) => Buffer.from(bytes.toString("latin1").replaceAll(process.version, "v0"), "latin1")],
])("replaces bytecode %s", async ([, damage]) => {
  const { run, files } = installed();
  await run();
  const core = files().find((path) => path.includes("cli-core"));
  const damaged = damage(readFileSync(core));
  writeFileSync(core, damaged);

  expect(await run()).toEqual(RAN);
  expect(readFileSync(core).equals(damaged)).toBe(false);
});

test("the cache does not grow with what is typed", async () => {
  const { run, files } = installed();
  await run("--project-root=. --version");
  const before = files();

  expect(await run("--project-root=../project --version")).toMatchObject({ code: 0 });
  expect(files()).toEqual(before);
});

test("runs where it cannot keep any bytecode", async () => {
  const { run, cache } = installed();
  writeFileSync(cache, "a file in the folder's place");
  expect(await run()).toEqual(RAN);
});

test("the build fails when its patch no longer fits commander", () => {
  expect(() => dropSlowImport('import childProcess from "node:child_process";')).toThrow("commander-patch.ts");
  expect(() => requirePatchedCommander(["node_modules/commander/dist/index.js"])).toThrow("commander-patch.ts");
});
