import { expect, test } from "vitest";
import { hangOnce, waitFor } from "../e2e/project";
import { Repository } from "./repository";

test("what setup, copy and checks write is not committed, even by the agent, and does not hold up prune", async () => {
  const box = new Repository({
    ".gitignore": "deps/\n*.secret\n",
    ".worktreeinclude": "\uFEFF*.secret\r\n",
    lock: "1",
  });
  box.write("key.secret", "key\n");
  box.write("config/local.json", "local\n");
  box.write("../home/.config/git/ignore", "*.swp\n");

  const { state, reason } = await box.run({
    copy: ["./config/local.json"],
    setup: "echo KEY=1 >.env; ln -s $P data; mkdir deps; echo x >deps/x; echo x >x.swp; echo 2 >lock",
    run: "cat key.secret config/local.json >seen; git add -A; git commit -qm mine; echo raw >new",
    verify: "echo report >report.xml; sed s/raw/formatted/ new >tmp; mv tmp new; echo end >>seen",
  });

  expect([state, reason]).toEqual(["completed", "not the agent's work, so left out: lock"]);
  expect(box.git("log", "--format=", "--name-only", "main..oma/s/t")).not.toMatch(/env|data|local|swp/);
  expect(box.changedOn()).toEqual(["new", "seen"]);
  expect([box.git("show", "oma/s/t:seen"), box.git("show", "oma/s/t:new")]).toEqual(["key\nlocal\nend", "formatted"]);
  expect(await box.mergeAndPrune()).toBe("deleted");
});

test("a file of setup's becomes work when the agent edits it, but not when it only stops ignoring it", async () => {
  const box = new Repository({ ".gitignore": "token\n" });

  await box.run({ setup: "echo 1 >stub; echo secret >token", run: "echo 2 >>stub; rm .gitignore" });

  expect(box.changedOn()).toEqual([".gitignore", "stub"]);
});

test("a copied file that the agent edits is neither committed nor lost", async () => {
  const box = new Repository();
  box.write("credentials", "secret\n");

  const { state, reason } = await box.run({ copy: ["credentials"], run: "echo more >>credentials; touch work" });

  expect([state, reason, box.changedOn()]).toEqual(["partial", expect.stringContaining("credentials"), ["work"]]);
  expect(await box.mergeAndPrune()).toMatch(/uncommitted work: credentials/);
});

test("what a check wrote before oma was killed is left out, and the work is not done again", async () => {
  const box = new Repository();
  const oma = box.startTask({
    run: "echo once >>work; touch .bashrc; chmod 444 .bashrc",
    verify: `touch junk; ${hangOnce()}`,
  });
  await box.until("started");
  oma.kill("SIGKILL");
  await oma.done;

  expect((await box.agent("diff", "s", "--stat")).stdout).toMatch(/^# task t \(crashed\)\n work \| 1 \+\n 1 file/);
  expect((await box.agent("resume", "s")).code).toBe(0);
  expect([box.changedOn(), box.git("show", "oma/s/t:work")]).toEqual([["work"], "once"]);
});

test("prune keeps an ignored file that the agent made, even among those of setup", async () => {
  const box = new Repository({ ".gitignore": "out/\n" });

  const { stderr } = await box.run({ setup: "mkdir out; touch out/cache", run: "echo weights >out/model" });

  expect(stderr).toContain("it changed nothing");
  expect(stderr).not.toContain("oma agent land");
  expect(await box.prune()).toMatch(/ignored file.*out\/model/);
});

test("a workspace that git ignores is refused before anything runs", async () => {
  const box = new Repository({ ".gitignore": "scratch/\n" });
  box.write("scratch/notes", "");

  const task = await box.run({ workspace: box.path("scratch"), run: 'touch "$P/ran"' });

  expect([task.state, task.reason, box.has("ran")]).toEqual(["blocked", expect.stringContaining("scratch"), false]);
});

test("the log of a server that setup has started is left out, although it grows during the work", async () => {
  const box = new Repository();
  const server = `${waitFor("working")}; echo request; touch "$P/logged"; sleep 600`;

  await box.run({
    setup: `touch server.log; (${server}) >>server.log &`,
    run: `touch work "$P/working"; ${waitFor("logged")}`,
  });

  expect(box.changedOn()).toEqual(["work"]);
});

test("a worktree without oma's notes, as 0.1.0 made them, is resumed and pruned without setup's files", async () => {
  const box = new Repository({ ".gitignore": "deps/\n" });
  const setup = "[ -e deps ] || { mkdir deps; touch deps/x .env; }; sleep 0.1";
  await box.run({ setup, run: 'sleep 0.1; touch work; test -e "$P/fixed"' });
  await box.sh("rm .git/worktrees/t/oma-*; touch fixed");

  expect((await box.agent("resume", "s")).code).toBe(0);

  expect(box.changedOn()).toEqual(["work"]);
  expect(await box.mergeAndPrune()).toBe("deleted");
});

test("a file of setup's that the agent committed stays out, although a resume's setup writes it again", async () => {
  const box = new Repository();
  const run = 'touch work; git add -f .env work; git commit -qm all; test -e "$P/fixed"';
  await box.run({ setup: "echo KEY=1 >.env", run });
  box.write("fixed", "");

  expect((await box.agent("resume", "s")).code).toBe(0);
  expect(box.changedOn()).toEqual(["work"]);
});

test("work that a check removes is put back", async () => {
  const box = new Repository({ old: "" });
  const run =
    "touch mine; git add mine; git commit -qm mine; echo two >a.txt; echo new >'n*w'; touch staged; git add staged; rm old";

  await box.run({ run, verify: "git reset -q --hard; git clean -fdq; rm mine" });

  expect(box.changedOn()).toEqual(["a.txt", "mine", "n*w", "old", "staged"]);
});
