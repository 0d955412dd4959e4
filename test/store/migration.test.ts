// The fixtures are sessions that release 0.1.0 wrote, with placeholders for what belongs to the machine.
import { closeSync, cpSync, lstatSync, openSync, readdirSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { layoutOf } from "../../lib/journal/store/layout";
import { unmovedSessions } from "../../lib/journal/store/migrate";
import { tryLock } from "../../lib/process/file-lock";
import { hasNamespaces, isolated } from "../faults/support";
import { FIXTURES } from "../support/sandbox";
import { LINK, repository, STORE } from "./support";

const WRITTEN = join(FIXTURES, "state-0.1.0");
const SESSIONS = ["crashed", "finished", "timed-out", "worktrees"];

function oldProject() {
  const box = repository({ vendors: { sh: { command: ["sh"] } } });
  cpSync(WRITTEN, box.path(LINK), { recursive: true });
  box.write(`${LINK}/.gitignore`, "*\n");
  const values = { "/SANDBOX": box.root, BASE_COMMIT: box.git("rev-parse", "HEAD"), HOST_NAME: hostname() };
  for (const id of SESSIONS) {
    const text = readFileSync(join(WRITTEN, id, "journal.jsonl"), "utf8");
    // The sessions are dated to the past, whatever this machine's clock says.
    const dated = text.replace(/("(?:at|time)":)17/g, "$115");
    box.write(
      `${LINK}/${id}/journal.jsonl`,
      dated.replace(/\/SANDBOX|BASE_COMMIT|HOST_NAME/g, (name) => values[name]),
    );
  }
  return box;
}

function contentsOf(folder) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => !name.startsWith("."));
  const files = names.filter((name) => lstatSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

const list = async (box, cwd = ".") =>
  JSON.parse((await box.oma(["agent", "status", "--json"], { cwd })).stdout).sessions;

test("the first commands move every session whole, also side by side", async () => {
  const box = oldProject();
  const before = contentsOf(box.path(LINK));

  for (const sessions of await Promise.all([list(box), list(box), list(box)])) {
    const states = sessions.map(({ sessionId, tasks }) => [sessionId, tasks.map(({ state }) => state).join()]);
    expect(Object.fromEntries(states)).toEqual({
      crashed: "crashed",
      finished: "completed",
      "timed-out": "timeout",
      worktrees: "completed,failed",
    });
  }

  expect(contentsOf(box.path(STORE))).toEqual(before);
  expect(lstatSync(box.path(LINK)).isSymbolicLink()).toBe(true);
  expect(box.git("status", "--porcelain")).toBe("");
  expect((await box.oma(["run", "--session-id", "timed-out", "true"])).code).toBe(124);
});

test("a project that was renamed before the upgrade is resumed in its new place, worktrees included", async () => {
  const box = oldProject();
  const { path, branch } = box.events("worktree", "worktrees").find(({ task }) => task === "half").worktree;
  box.git("worktree", "add", "--quiet", "-b", branch, path);
  await box.sh(`touch go "${path}/go"; echo half >"${path}/half.txt"; mv ../project ../renamed`);

  for (const id of ["crashed", "worktrees"]) {
    const { code, stderr } = await box.oma(["agent", "resume", id], { cwd: "../renamed" });
    expect(code, stderr).toBe(0);
  }

  box.dir = box.path("../renamed");
  expect(box.read("ran-in")).toBe(`${box.dir}\n`);
  expect(box.git("show", `${branch}:half.txt`)).toBe("half\nhalf");
});

test("a copy that was made before the upgrade is history", async () => {
  const box = oldProject();
  await box.sh("cp -R . ../copy");

  const { stderr } = await box.oma(["agent", "resume", "crashed"], { cwd: "../copy" });

  expect(stderr).toContain("session crashed is history here");
});

test("a session stays where it is while its command runs, and every session shows at the documented path", async () => {
  const box = oldProject();
  const lock = readdirSync(box.path(`${LINK}/crashed`)).find((name) => name.endsWith(".lock"));
  const fd = openSync(box.path(`${LINK}/crashed/${lock}`), "r");
  tryLock(fd, "exclusive");
  try {
    await box.oma(["run", "--session-id", "new", "true"]);
    expect(await box.status("crashed")).toMatchObject({ running: true, folder: box.path(`${LINK}/crashed`) });
    expect([...SESSIONS, "new"].filter((id) => !box.has(`${LINK}/${id}/journal.jsonl`))).toEqual([]);
  } finally {
    closeSync(fd);
  }

  expect(await box.status("crashed")).toMatchObject({ folder: box.path(`${STORE}/crashed`) });
  expect(lstatSync(box.path(LINK)).isSymbolicLink()).toBe(true);
});

test("a move that was cut short at any step is completed", async () => {
  const box = oldProject();
  const before = contentsOf(box.path(LINK));
  await box.sh(`mkdir -p ${STORE}/.scrap ${LINK}/.scrap; echo half >${STORE}/.scrap/journal.jsonl
    mv ${LINK}/crashed ${STORE}; cp -R ${LINK}/finished ${LINK}/worktrees ${STORE}
    head -n 3 ${LINK}/worktrees/journal.jsonl >${STORE}/worktrees/journal.jsonl`);

  expect(await list(box)).toHaveLength(SESSIONS.length);
  expect(contentsOf(box.path(STORE))).toEqual(before);
});

test("commands that race over a long move lose no session, and each lists every session once", async () => {
  const box = oldProject();
  const journal = box.read(`${LINK}/finished/journal.jsonl`);
  for (let index = 0; index < 200; index++) box.write(`${LINK}/s${index}/journal.jsonl`, journal);

  const lists = await Promise.all(Array.from({ length: 5 }, () => list(box)));

  for (const sessions of [...lists, await list(box)]) expect(sessions).toHaveLength(SESSIONS.length + 200);
  expect(box.has(`${LINK}/s0/journal.jsonl`)).toBe(true);
});

test("two different sessions of one name are both kept", async () => {
  const box = oldProject();
  await box.sh(`mkdir -p ${STORE}; mv ${LINK}/crashed ${STORE}/finished`);

  expect(await list(box)).toHaveLength(SESSIONS.length);
});

test.runIf(hasNamespaces)("sessions move to another file system, and stay if it has no room", async () => {
  const box = oldProject();
  box.write(`${LINK}/finished/logs/large.log`, "x".repeat(1_000_000));
  const count = "oma agent status --json | grep -c sessionId";

  const { lines, stderr } = await isolated(
    box,
    `cp -R ${LINK} ../before; mkdir .git/oma; mount -t tmpfs -o size=256k disk .git/oma
    ${count}; test -L ${LINK}; echo $?
    oma run --session-id new true; echo $?; rm -r ${STORE}/new
    mount --options-mode ignore -o remount,size=8m .git/oma
    ${count}; test -L ${LINK}; echo $?; diff -r -x '.*' ../before ${STORE}; echo $?`,
  );

  expect(lines, stderr).toEqual(["4", "1", "0", "4", "0", "0"]);
});

test("a journal that came with a clone is neither listed nor moved", async () => {
  const box = oldProject();
  box.git("add", "--force", `${LINK}/crashed`);
  box.git("commit", "--quiet", "--message=state");
  box.git("clone", "--quiet", ".", "../clone");

  expect(await list(box, "../clone")).toEqual([]);
  expect((await box.oma(["run", "--session-id", "crashed", "true"], { cwd: "../clone" })).code).toBe(0);
  expect(box.git("-C", "../clone", "status", "--porcelain")).toBe("");
});

test.each([["--index-version=2"], ["--index-version=4"], ["--split-index"]])("git's index is read with %s", (flag) => {
  const box = oldProject();
  box.write(`.agents/${"é".repeat(100)}`, "");
  box.git("add", "--force", ".agents/é*", `${LINK}/crashed`, `${LINK}/timed-out`);
  box.git("update-index", "--skip-worktree", ".agents/oma-config.yaml");
  box.git("update-index", flag);

  expect(unmovedSessions(layoutOf(box.dir))).toEqual([box.path(`${LINK}/finished`), box.path(`${LINK}/worktrees`)]);
});

test("behind a tracked link, only the project's own untracked sessions count", async () => {
  const box = oldProject();
  await box.sh(`mv .agents/state kept; ln -s ../kept .agents/state; git add -f .agents/state kept/executions/crashed`);
  const journal = `${LINK}/finished/journal.jsonl`;
  box.write(journal, box.read(journal).replaceAll(box.dir, "/another/project"));

  expect(unmovedSessions(layoutOf(box.dir))).toEqual([box.path(`${LINK}/timed-out`), box.path(`${LINK}/worktrees`)]);
});
