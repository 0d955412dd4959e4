import { expect, test } from "vitest";
import { Project } from "../e2e/project";
import { joins, LINK, openWithDeadline, repository, STORE } from "./support";

async function listed(box, cwd = ".") {
  const { stdout } = await box.oma(["agent", "status", "--json"], { cwd });
  return JSON.parse(stdout).sessions.map(({ sessionId }) => sessionId);
}

test("status lists a session of this folder that is in the user's store, but no unnamed run", async () => {
  const box = new Project();
  await box.sh("mkdir ../plain; cd ../plain; oma run --session-id s true; git init -q");

  expect(await listed(box, "../plain")).toEqual(["s"]);
  expect(await listed(box)).toEqual([]);
  expect((await box.oma(["run", "oma", "agent", "status"])).stderr).toContain("no sessions yet");
});

test("status lists the sessions of a project whose untracked config was cleaned away", async () => {
  const box = repository();
  box.write("app/.agents/oma-config.yaml", "default_cli: claude\n");
  await openWithDeadline(box, "app");

  await box.sh("rm -r app/.agents");

  expect(await listed(box, "app")).toEqual(["s"]);
});

test("a damaged record of the store's place blocks no command, and loses no deadline", async () => {
  const box = repository();
  await openWithDeadline(box);

  box.write(`${STORE}/.project.json`, "");

  expect(await joins(box)).toBe(true);
  expect((await box.agent("cancel", "s")).code).toBe(0);
});

test("the documented path follows git's folder when that is moved out of the checkout", async () => {
  const box = repository();
  await openWithDeadline(box);

  await box.sh("git init -q --separate-git-dir ../elsewhere.git");

  expect(await joins(box)).toBe(true);
  expect(box.has(`${LINK}/s/journal.jsonl`)).toBe(true);
});
