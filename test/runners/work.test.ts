// What goes out to a runner, and what comes back.

import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { expectExit } from "./support/project";
import { withStandInSsh } from "./support/stand-in";

test("the branch gets the task's commits and files, and nothing that setup or a check made", async () => {
  const box = withStandInSsh({ files: { "gone.txt": "old", "was-file": "old", ".gitignore": "*.ignored\n" } });
  const run = `echo one >one.txt; git add one.txt; git commit -qm "Add one"
    rm gone.txt was-file; mkdir was-file; echo new >was-file/inner; printf x >'sp ace é'; ln -s one.txt link
    printf 'echo hi' >tool; chmod +x tool; touch left.ignored; git init -q nested; echo deep >nested/file; echo said`;

  expectExit(
    await box.runTask({ run, setup: "touch from-setup", verify: "test -e from-setup && touch from-check" }),
    0,
  );

  const files = box.git("-c", "core.quotePath=false", "ls-tree", "-r", "--format=%(objectmode) %(path)", "oma/s/t");
  expect(files.split("\n").filter((line) => !line.includes(" ."))).toEqual([
    "100644 README.md",
    "120000 link",
    "100644 nested/file",
    "100644 one.txt",
    "100644 sp ace é",
    "100755 tool",
    "100644 was-file/inner",
  ]);
  expect(box.git("log", "--format=%s", "main..oma/s/t")).toMatch(/\nAdd one$/);
  expect((await box.agent("logs", "s")).stdout).toContain("said");
  expect(readdirSync(box.path("../host/tmp")).filter((name) => name.startsWith("oma-"))).toEqual([]);
  expect(box.remains()).toEqual([]);
});

test("copies go out, and come into neither the branch, the repository nor the host's cache", async () => {
  const box = withStandInSsh({ files: { ".gitignore": ".env\n" } });
  box.write(".env", "KEY=copied-secret\n");
  box.write("notes.txt", "untracked\n");
  const run =
    "wc -c <.env >size.txt; cat notes.txt >>size.txt; git add --all; git commit -qm Work; echo more | tee -a .env notes.txt";

  expectExit(await box.runTask({ run, copy: [".env", "notes.txt"] }), 0);

  expect(box.git("diff", "--name-only", "main", "oma/s/t")).toBe("size.txt");
  expect(box.onBranch("size.txt")).toBe("18\nuntracked");
  expect((await box.task("t")).reason).toContain("did not come back from the runner: notes.txt");
  const holders = `for objects in .git/objects ../host/home/.cache/oma/history/*/objects; do
    GIT_OBJECT_DIRECTORY=$objects git cat-file --batch-all-objects --batch | grep -ac copied-secret; done`;
  expect((await box.sh(holders)).stdout).toBe("0\n0\n");
});

test("land checks the merged work on the runner, after the task's setup", async () => {
  const box = withStandInSsh();
  const verify = 'test -e from-setup && case "$HOME" in */host/home) test ! -e clash;; *) false;; esac';
  expectExit(await box.runTask({ run: "touch work", setup: "touch from-setup", verify }), 0);
  box.write("clash", "");
  box.git("add", "clash");
  box.git("commit", "--message=Clash");

  expect((await box.json("land", "s", "--json")).json.tasks).toMatchObject([{ status: "failed" }]);
  box.git("revert", "--no-edit", "HEAD");
  expectExit(await box.agent("land", "s"), 0);

  expect([box.has("work"), box.has("from-setup"), box.remains()]).toEqual([true, false, []]);
});

test("a log that outgrows max_log_mb keeps its start and its end", async () => {
  const box = withStandInSsh();

  expectExit(await box.runTask({ run: "seq 100000; sleep 0.3; seq 100001 200000", max_log_mb: 0.1 }), 0);

  expect(box.log("1.command.log")).toMatch(/^1\n2\n[\d\n]+\[oma: \d+ bytes were dropped[^\n]+\n[\d\n]+\n200000\n$/);
  expect(box.log("1.command.log").length).toBeLessThanOrEqual(0.1 * 2 ** 20 + 1);
});

test("a task gets the work that it needs, and a host is sent neither history nor oma twice", async () => {
  const box = withStandInSsh({ records: true, files: { "large.bin": randomBytes(500_000) } });
  const received = () => statSync(box.path("../host/received")).size;
  expectExit(await box.parallel([{ id: "first", runner: "far", run: "echo 1 >first.txt" }]), 0);
  const atFirst = received();

  expectExit(await box.runTask({ run: "cp first.txt second.txt; test -s large.bin", needs: ["first"] }), 0);

  expect(box.onBranch("second.txt")).toBe("1");
  expect(atFirst).toBeGreaterThan(500_000);
  expect(received() - atFirst).toBeLessThan(20_000);
});

test("only the variables in pass_env travel, and neither the journal nor a command line holds them", async () => {
  const env = { PASSED: "passed-secret", KEPT: "kept-secret" };
  const box = withStandInSsh({ runner: { pass_env: ["PASSED", "UNSET"] }, env, records: true });
  const run = 'echo "$PASSED,$KEPT,$OMA_TASK_ID" >seen.txt; ps -A -ww -o args= >commands.txt';

  expectExit(await box.runTask({ run }), 0);

  expect(box.onBranch("seen.txt")).toBe("passed-secret,,t");
  expect(box.read("../host/received")).not.toContain("kept-secret");
  expect(box.onBranch("commands.txt") + JSON.stringify(box.journal("s"))).not.toContain("passed-secret");
});

test("a retry stays in its job, keeps the setup, and is told of the failure", async () => {
  const box = withStandInSsh();
  const run = 'echo "$OMA_ATTEMPT" >>attempts.txt; [ "$OMA_ATTEMPT" = 1 ] || cp "$OMA_LAST_FAILURE_LOG" told.txt';

  expectExit(await box.runTask({ run, setup: "true", verify: "echo not yet; test -e told.txt", retries: 1 }), 0);

  expect([box.onBranch("attempts.txt"), box.onBranch("told.txt")]).toEqual(["1\n2", "not yet"]);
  expect(box.events("remote-job")).toHaveLength(1);
  const steps = box.events("start").filter(({ remote }) => remote);
  expect(steps.map(({ step }) => step)).toEqual(["setup", "command", "verify", "command", "verify"]);
});
