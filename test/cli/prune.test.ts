import {
  appendFileSync,
  closeSync,
  existsSync,
  openSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { tryLock } from "../../lib/process/file-lock";
import { Sandbox } from "../support/sandbox";

const like = (pattern) => expect.stringMatching(pattern);
const run = (box, id, ...flags) => box.oma(["run", "--session-id", id, ...flags, "--", "true"]);

/** By session: its action, or why it stays. What it says is checked against the disk. */
async function prune(box, flags = [], options = {}) {
  const { stdout } = await box.oma(["agent", "prune", "--older-than", "0", "--json", ...flags], options);
  const { sessions } = JSON.parse(stdout);
  for (const { folder, action } of sessions) expect(existsSync(folder), folder).toBe(action !== "deleted");
  return Object.fromEntries(sessions.map(({ sessionId, action, reason }) => [sessionId, reason ?? action]));
}

/** Runs a task `t` of session `s` in a worktree, and returns that. */
async function inWorktree(box, command) {
  box.write("tasks.yaml", { tasks: [{ id: "t", run: command, isolation: "worktree" }] });
  box.initGit();
  await box.oma(["agent", "parallel", "tasks.yaml", "--session-id", "s"]);
  return (await box.status("s")).tasks[0].worktree;
}

function rewriteJournal(box, id, change) {
  const lines = box.journal(id).map((event) => `${JSON.stringify(change(event))}\n`);
  writeFileSync(box.journalPath(id), lines.join(""));
}

test("deletes by the age of the last event, and a dry run deletes nothing", async () => {
  const box = new Sandbox();
  await Promise.all([run(box, "old"), run(box, "new")]);
  rewriteJournal(box, "old", (event) => ({ ...event, at: event.at - 31 * 86_400_000 }));
  expect(await prune(box, ["--older-than", "30d", "--dry-run"])).toEqual({ old: "delete", new: "it is too recent" });
  const { code, stdout, stderr } = await box.oma(["agent", "prune", "--older-than", "30d"]);
  expect([code, stdout, stderr]).toEqual([
    0,
    like(/old +deleted/),
    "oma: deleted 1 session, and kept 1 (1 too recent)\n",
  ]);
  expect(await prune(box)).toEqual({ new: "deleted" });
});

test.each([[[]], [["--older-than", "30"]], [["--older-than", "-1d"]]])("refuses %j", async (flags) => {
  const box = new Sandbox();
  await run(box, "s");
  expect((await box.oma(["agent", "prune", ...flags])).code).toBe(125);
  expect(existsSync(box.journalPath("s"))).toBe(true);
});

test("keeps what is live, begun, still on the clock, damaged, or not confirmed gone", async () => {
  const box = new Sandbox();
  box.start(["run", "--session-id", "live", "--", "sh", "-c", "touch started; sleep 600"]);
  await box.oma(["agent", "begin", "backend", "api", "begun"]);
  await Promise.all([run(box, "budget", "--timeout", "1h"), run(box, "damaged"), run(box, "remote"), run(box, "over")]);
  await box.oma(["agent", "cancel", "budget"]);
  appendFileSync(box.journalPath("damaged"), "garbage\n");
  rewriteJournal(box, "remote", (event) => {
    if (event.type === "end") return { ...event, survivors: [{ pid: 7, start: "1", command: "stuck" }] };
    return event.type === "join" ? { ...event, host: { name: "other", boot: "other", pidNamespace: "" } } : event;
  });
  await box.until("started");
  expect(await prune(box)).toEqual({
    live: like(/at work/),
    begun: like(/task api is open/),
    budget: like(/budget runs until/),
    damaged: like(/damaged/),
    remote: like(/not confirmed gone/),
    over: "deleted",
  });
});

test("keeps a session whose journal is locked, or that a command is waiting to join", async () => {
  const box = new Sandbox();
  await Promise.all([run(box, "locked"), run(box, "joining")]);
  const fd = openSync(box.journalPath("locked"), "r+");
  expect(tryLock(fd, "exclusive")).toBe(true);
  box.write(".agents/state/executions/joining/0123456789abcdef.lock", "");
  expect(await prune(box).finally(() => closeSync(fd))).toEqual({ locked: like(/at work/), joining: like(/at work/) });
});

test("keeps the session that encloses a kept one, whose stop still flows down", async () => {
  const box = new Sandbox();
  await box.sh("oma run --session-id outer -- oma run --session-id inner --timeout 1h -- true");
  expect(await prune(box)).toEqual({ outer: like(/encloses inner/), inner: like(/budget/) });
});

test("follows no link: not to a session, not to the store, not from inside a session", async () => {
  const box = new Sandbox();
  await Promise.all([run(box, "linked"), run(box, "plain")]);
  const [linked, outside] = [dirname(box.journalPath("linked")), join(box.root, "outside")];
  renameSync(linked, outside);
  symlinkSync(outside, linked);
  symlinkSync(outside, join(dirname(box.journalPath("plain")), "logs/link"));
  expect(await prune(box)).toEqual({ linked: like(/symbolic link/), plain: "deleted" });
  expect(existsSync(join(outside, "journal.jsonl"))).toBe(true);

  rmSync(linked);
  await run(box, "behind");
  renameSync(box.path(".agents/state"), join(box.root, "moved"));
  symlinkSync(join(box.root, "moved"), box.path(".agents/state"));
  expect(await prune(box)).toEqual({ behind: like(/symbolic link/) });
});

test("in the shared store, each project prunes only its own", async () => {
  const box = new Sandbox();
  const outside = { cwd: "../home" };
  await box.oma(["run", "--session-id", "homeless", "--", "true"], outside);
  await run(box, "ours");
  renameSync(dirname(box.journalPath("ours")), join(box.env.XDG_STATE_HOME, "oma/executions/ours"));
  expect(await prune(box, ["--dry-run"])).toEqual({ ours: "delete" });
  expect(await prune(box, [], outside)).toEqual({ homeless: "deleted" });
  expect(await prune(box)).toEqual({ ours: "deleted" });
});

test("a worktree and its branch go only once the work is merged", async () => {
  const box = new Sandbox();
  const { path, branch } = await inWorktree(box, "echo work >file");
  box.git("branch", "oma/other/task", branch);
  expect(await prune(box)).toEqual({ s: like(/unmerged/) });
  box.git("merge", "--quiet", branch);
  expect(await prune(box)).toEqual({ s: "deleted" });
  expect([existsSync(dirname(path)), box.git("branch", "--list", branch), box.read("file")]).toEqual([
    false,
    "",
    "work\n",
  ]);
});

test.each([
  ["an untracked file that git is set to hide", "git config status.showUntrackedFiles no; touch new", /uncommitted/],
  [
    "a commit on no branch",
    "git checkout -q --detach; git -c user.name=a -c user.email=a@b commit --allow-empty -m x",
    /unmerged/,
  ],
  ["work that git has lost sight of", "rm .git", /cannot tell/],
  ["a lock", "git worktree lock .", /would not remove/],
])("keeps a worktree with %s", async (_what, command, reason) => {
  const box = new Sandbox();
  const { path } = await inWorktree(box, `${command}; false`);
  expect(await prune(box)).toEqual({ s: like(reason) });
  expect(existsSync(path)).toBe(true);
});

test("a worktree that was removed by hand keeps its session only while its branch is unmerged", async () => {
  const box = new Sandbox();
  const { path, branch } = await inWorktree(box, "echo work >file");
  rmSync(path, { recursive: true });
  expect(await prune(box)).toEqual({ s: like(/unmerged/) });
  box.git("merge", "--quiet", branch);
  expect(await prune(box)).toEqual({ s: "deleted" });
  expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
});

test("does not believe a journal that names the user's own worktree", async () => {
  const box = new Sandbox();
  await inWorktree(box, "true");
  const path = join(box.root, "mine");
  box.git("worktree", "add", "--quiet", path);
  rewriteJournal(box, "s", (event) => (event.worktree ? { ...event, worktree: { ...event.worktree, path } } : event));
  expect(await prune(box)).toEqual({ s: like(/not among oma's worktrees/) });
});

test("a worktree that was carried over stays as long as the new session does", async () => {
  const box = new Sandbox();
  const { path } = await inWorktree(box, "false");
  await box.oma(["agent", "resume", "s", "--as", "next", "--timeout", "1h"]);
  expect(await prune(box)).toEqual({ s: like(/continued as next/), next: like(/budget/) });
  expect(existsSync(path)).toBe(true);
  await run(box, "next", "--timeout-seconds", "0.001");
  expect(await prune(box, ["--dry-run"])).toEqual({ s: "delete", next: "delete" });
  expect(await prune(box)).toEqual({ s: "deleted", next: "deleted" });
  expect(existsSync(path)).toBe(false);
});

test("a named session that was continued has its landed worktrees cleared, and no other session goes", async () => {
  const box = new Sandbox();
  const { path } = await inWorktree(box, `touch work; test -e ${box.path("../fixed")}`);
  box.write("../fixed", "");
  await Promise.all([run(box, "other"), box.oma(["agent", "resume", "s", "--as", "next"])]);
  await box.oma(["agent", "land", "next", "--squash"]);

  expect(await prune(box, ["s"])).toEqual({ s: like(/continued as next/) });

  expect([existsSync(path), box.git("branch", "--list", "oma/*"), box.has("work")]).toEqual([false, "", true]);
  expect(existsSync(box.journalPath("other"))).toBe(true);
});

test("the session that was opened to land a closed one goes with it", async () => {
  const box = new Sandbox();
  await inWorktree(box, "touch work");
  await box.oma(["agent", "cancel", "s"]);
  await box.oma(["agent", "land", "s"]);

  expect(Object.values(await prune(box, ["s"]))).toEqual(["deleted", "deleted"]);
});
