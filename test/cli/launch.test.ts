import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { copyOfOma } from "../support/copy";
import { Sandbox } from "../support/sandbox";

function installed() {
  const box = new Sandbox();
  const oma = copyOfOma(box, ["bin", "dist", "build/Release/oma.node", "build/Release/oma-keeper"]);
  const run = () => box.spawn([process.execPath, oma, "run", "echo", "hi"]).done;
  return { run, cache: join(box.root, "copy/dist/compile-cache") };
}

const RAN = { code: 0, stdout: "hi\n", stderr: "" };

test("keeps its bytecode, uses it, and replaces what V8 rejects", async () => {
  const { run, cache } = installed();
  expect(await run()).toEqual(RAN);
  const core = join(
    cache,
    readdirSync(cache).find((name) => name.includes("core")),
  );
  const saved = readFileSync(core);

  expect(await run()).toEqual(RAN);
  expect(readFileSync(core).equals(saved)).toBe(true);

  writeFileSync(core, saved.subarray(0, 1000));
  expect(await run()).toEqual(RAN);
  expect(readFileSync(core).length).toBeGreaterThan(1000);
});

test("runs where it cannot keep any", async () => {
  const { run, cache } = installed();
  writeFileSync(cache, "a file in the folder's place");
  expect(await run()).toEqual(RAN);
});
