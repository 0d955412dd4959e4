import { expect, test } from "vitest";
import { hang, hangOnce } from "../e2e/project";
import { Repository } from "./repository";

test("--land gives tasks worktrees, lands what completed on the branch it started from, and reports it", async () => {
  const box = new Repository();
  const tasks = [
    { id: "a", run: 'touch a; git -C "$P" switch --quiet --create elsewhere' },
    { id: "broken", run: "touch broken; false" },
  ];

  const { code, stderr } = await box.parallel(tasks, "--land");

  expect([code, box.landed("main"), box.landed("elsewhere")]).toEqual([1, ["a"], []]);
  expect(stderr).toContain("landed on main");
  expect((await box.task("broken")).landing.status).toBe("skipped");
});

test("a job whose tasks complete but do not land fails, also for wait, and says how to go on", async () => {
  const box = new Repository();
  box.git("branch", "release");
  const land = { into: "release", verify: "! grep -r oops shared" };

  const { code, stderr } = await box.parallel({ land, tasks: [{ id: "a", run: "echo oops >shared" }] });

  expect([code, (await box.agent("wait", "s")).code, box.landed("release")]).toEqual([1, 1, []]);
  expect(stderr).toMatch(/not landed: .*\n +\| oops\n[\s\S]*To go on: oma agent land s\n/);
});

test("nothing lands after the deadline, and resume --as lands all under its new budget", async () => {
  const box = new Repository();
  const tasks = [
    { id: "quick", run: "touch quick" },
    { id: "slow", run: `${hangOnce("../started")}; touch slow`, needs: ["quick"] },
  ];
  const oma = box.startParallel(tasks, "--land");
  await box.until("../started");
  await box.expire();
  expect([(await oma.done).code, box.tip()]).toEqual([124, box.first]);

  expect((await box.agent("resume", "s", "--as", "t")).code).toBe(0);

  expect(box.landed()).toEqual(["quick", "slow"]);
});

test("the deadline stops the checks; typed later, land has a new budget, and the old session can be pruned", async () => {
  const box = new Repository();
  const land = { verify: hangOnce("../checking") };
  const oma = box.startParallel({ land, tasks: [{ id: "a", run: "touch a" }] });
  await box.until("../checking");
  await box.expire();
  expect([(await oma.done).code, box.tip(), box.processes()]).toEqual([124, box.first, []]);

  const { code, stderr } = await box.land("--timeout", "5m");

  expect([code, box.landed(), (await box.task("a")).landing.status]).toEqual([0, ["a"], "landed"]);
  expect(stderr).toMatch(/session s has closed; landing as session s-land-/);
  await box.agent("prune", "s");
  expect([box.git("branch", "--list", "oma/*"), box.scratchCheckouts()]).toEqual(["", []]);
});

test("a resume with nothing left to run still lands", async () => {
  const box = new Repository();
  box.write("a", "mine");
  expect((await box.parallel([{ id: "a", run: "touch a" }], "--land")).code).toBe(1);
  box.git("clean", "--quiet", "--force", "a");

  expect((await box.agent("resume", "s")).code).toBe(0);

  expect(box.landed()).toEqual(["a"]);
});

test("what could not land is refused before anything runs", async () => {
  const box = new Repository();
  const tasks = [{ id: "a", run: hang() }];

  const missing = await box.parallel({ land: { into: "nowhere" }, tasks });
  const inPlace = await box.parallel(tasks, "--land", "--isolation=none");

  box.program(
    "git",
    'case "$*" in *version) echo git version 2.34.1;; *) PATH=/usr/local/bin:/usr/bin git "$@";; esac',
  );
  expect((await box.parallel(tasks, "--land")).stderr).toContain("needs git 2.38 or later");

  expect([missing.code, inPlace.code, box.has("started")]).toEqual([125, 125, false]);
  expect(missing.stderr + inPlace.stderr).toMatch(/no branch "nowhere"[\s\S]*nothing to land/);
});
