import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expire } from "../support/sessions";
import { CLIS } from "./support/clis";
import { expectExit, LEAKY_COMMAND, Project, SESSION } from "./support/project";

const DOCS = join(__dirname, "../../docs");

const TASKS = {
  defaults: { permissions: "full", on_conflict: "agent" },
  land: { verify: "test -s docs/commands.md && ! grep -r '^<<<<<<<' index.md" },
  tasks: [
    { id: "api", vendor: "claude", task: "ADD_API", verify: "grep api index.md" },
    { id: "cli", vendor: "codex", task: "ADD_CLI", verify: "grep cli index.md" },
    { id: "guide", vendor: "gemini", task: "ADD_GUIDE", needs: ["api"], verify: "test -s guide.md" },
    { id: "fix", candidates: [{ vendor: "qwen" }, { vendor: "opencode" }], task: "FIX", verify: "test -e fixed" },
  ],
};

test("five CLIs' work is merged and checked in two commands, across a timeout and a conflict", async () => {
  const project = new Project();
  cpSync(DOCS, project.path("docs"), { recursive: true });
  project.write("index.md", "# Index\n");
  project.initGit();
  const connect = (vendor, command) => project.connect(vendor, { calls: [CLIS[vendor].shell(command)] });
  await connect("claude", "echo api >>index.md");
  const codex = await connect("codex", "echo cli >>index.md");
  const gemini = await connect("gemini", `cp index.md draft.md; ${LEAKY_COMMAND}`);
  await connect("qwen", "touch wrong");
  await connect("opencode", "touch fixed");
  const tasks = project.write("../tasks.yaml", TASKS);

  const lunch = project.start(["agent", "parallel", tasks, "--land", "--session-id", SESSION, "--timeout", "30m"]);
  await project.untilLeaking(1);
  const finished = () =>
    project
      .journal(SESSION)
      .filter(({ type }) => type === "finish")
      .map(({ task }) => task);
  await expect.poll(finished, { timeout: 180_000 }).toEqual(expect.arrayContaining(["api", "cli", "fix"]));
  await expire(project, SESSION);

  expectExit(await lunch.done, 124);
  expect([project.processes(), project.git("rev-list", "--count", "main")]).toEqual([[], "1"]);

  gemini.restart([CLIS.gemini.shell("mv draft.md guide.md")]);
  codex.restart([CLIS.codex.shell("printf '# Index\\napi\\ncli\\n' >index.md")]);
  const afternoon = await project.oma(["agent", "resume", SESSION, "--as", "afternoon", "--timeout", "30m"]);

  expectExit(afternoon, 0);
  expect(codex.requests[0]).toContain("has stopped at conflicts");
  expect([project.read("index.md"), project.read("guide.md")]).toEqual(["# Index\napi\ncli\n", "# Index\napi\n"]);
  expect(project.git("ls-files", ":!docs").split("\n")).toEqual(["fixed", "guide.md", "index.md"]);
  expect([project.processes(), project.git("status", "--porcelain")]).toEqual([[], ""]);
}, 480_000);
