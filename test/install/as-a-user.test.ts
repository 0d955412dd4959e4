import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { Project } from "../e2e/project";
import { followGuide } from "../guide/guide";
import { Sandbox } from "../support/sandbox";
import { sandbox } from "./sandbox";

const TSC = join(__dirname, "../../node_modules/typescript/bin/tsc");

async function installInto(folder) {
  await sandbox().succeed(["npm", "install", "--ignore-scripts", "--offline", "--prefix", folder, inject("tarball")]);
}

test("the guide's three jobs work from the tarball", async () => {
  const box = new Sandbox();
  await installInto(box.root);
  box.program("oma", `exec "${box.root}/node_modules/.bin/oma" "$@"`);
  await followGuide(box);
});

const PROGRAM = `
import { openSession, type SessionEvent } from "oma-supervisor";

const session = await openSession({ id: "s", timeoutSeconds: 600, maxTokens: 1000 });
const seen: SessionEvent["type"][] = [];
const reading = (async () => {
  for await (const event of session.events()) seen.push(event.type);
})();
const one = await session.spawn({ agent: "dev", task: "echo 1 >one; echo hello", isolation: "worktree", verify: "test -s one" });
const many = await session.parallel({ tasks: [{ id: "two", run: "test -e $P/fixed && echo 2 >two", isolation: "worktree" }] });
await session.run("touch $P/fixed");
const resumed = await session.resume();
const told = await session.tell("dev", "Well done");
const landed = await session.land({ verify: "cat one two" });
await session.close();
await reading;
console.log(JSON.stringify([one.answer, many.exitCode, resumed.exitCode, told.state, landed.exitCode, seen.includes("task-ended")]));

// @ts-expect-error: the keys are typed.
const misspelt = () => session.spawn({ agent: "dev", task: "x", untilPassed: true });
`;

test("a typed program does with the library what the command line does", async () => {
  const box = new Project();
  box.initGit();
  await installInto(box.root);
  box.write("../program.mts", PROGRAM);
  const options = ["--strict", "--target", "es2023", "--module", "nodenext", "--outDir", "out", "--types", ""];

  expect(await box.spawn([process.execPath, TSC, ...options, "program.mts"], { cwd: ".." }).done).toMatchObject({
    code: 0,
    stdout: "",
  });
  const { stdout, stderr } = await box.spawn([process.execPath, "../out/program.mjs"]).done;

  expect([stderr, stdout]).toEqual(["", `${JSON.stringify(["hello\n", 1, 0, "undelivered", 0, true])}\n`]);
  expect(box.read("one") + box.read("two")).toBe("1\n2\n");
});
