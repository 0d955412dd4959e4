import { join } from "node:path";
import { expect, test } from "vitest";
import { findProject } from "../../lib/config/project";
import { Sandbox } from "../support/sandbox";

test.each(["oma-config.yml", "OMA-Config.YAML", "oma_config.yaml", "oma.config.json", "oma-config.yaml.txt"])(
  "finds %s",
  (name) => {
    const box = new Sandbox();
    const file = box.write(`.agents/${name}`, "");
    box.write(".agents/oma-config.yaml.bak", "");
    expect(findProject(box.dir)).toEqual({ root: box.dir, configFiles: [file] });
  },
);

test("two spellings of the config are refused", () => {
  const box = new Sandbox();
  for (const name of ["oma-config.yaml", "oma-config.yml"]) box.write(`.agents/${name}`, "");
  expect(() => findProject(box.dir)).toThrow(/holds both/);
});

test.each([".agents/skills/a.md", ".git/HEAD", ".agents/oma-config.local.yaml"])(
  "a subfolder with its own %s keeps the deadline",
  async (marker) => {
    const box = new Sandbox();
    box.config("session: {execution: {deadline: 2035-01-31T18:00:00Z}}");
    box.write(`sub/${marker}`, "");
    box.write("sub/tasks.yaml", { tasks: [{ run: "printenv OMA_EXECUTION_DEADLINE >seen" }] });
    await box.oma(["agent", "parallel", "tasks.yaml"], { cwd: "sub" });
    expect(box.read("sub/seen")).toBe("2035-01-31T18:00:00.000Z\n");
  },
);

test("a linked worktree uses its main checkout's config, or else its own", () => {
  const box = new Sandbox();
  box.initGit();
  const linked = join(box.root, "linked");
  box.git("worktree", "add", "--quiet", linked);
  const own = box.write("../linked/.agents/oma-config.yaml", "");
  expect(findProject(linked)).toEqual({ root: box.dir, configFiles: [own] });
  const main = box.write(".agents/oma-config.yaml", "");
  expect(findProject(linked)).toEqual({ root: box.dir, configFiles: [main] });
});

test("a --project-root that does not exist is refused", () => {
  expect(() => findProject(new Sandbox().dir, "nowhere")).toThrow(/--project-root: no such folder/);
});
