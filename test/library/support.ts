import { join } from "node:path";
import { expect } from "vitest";
import { Sandbox } from "../support/sandbox";

/** It signs `started` once a daemon has left its session. */
const ESCAPING = "setsid sh -c 'touch started; exec sleep 600' & sleep 600";

const PRELUDE = `
const { openSession, OmaError } = require(${JSON.stringify(join(__dirname, "../../dist/index.js"))});
const fs = require("node:fs");
const ESCAPING = ${JSON.stringify(ESCAPING)};
const until = async (file) => { while (!fs.existsSync(file)) await new Promise((go) => setTimeout(go, 10)); };`;

/** A program that uses the built library. What `body` returns is printed as JSON. */
export function writeHost(box, body, name = "host.cjs") {
  const print = "(value) => console.log(JSON.stringify(value ?? null))";
  return box.write(name, `${PRELUDE}\n(async () => { ${body} })().then(${print});`);
}

/** Runs it, and checks that it ended by itself, in silence, and left nothing. */
export async function host(body, box = new Sandbox()) {
  const { code, stdout, stderr } = await box.spawn([process.execPath, writeHost(box, body)]).done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  await expect.poll(() => box.processes()).toEqual([]);
  return JSON.parse(stdout);
}
