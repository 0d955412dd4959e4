import { describe, expect, test } from "vitest";
import { CLIS, VENDORS } from "./support/clis";
import { expectExit, Project } from "./support/project";

const WRITTEN = ["by-shell", "by-program", "by-tool", "by-mcp"];

/** Each way to write, under user settings that allow them all. Returns the files that appeared. */
async function tryToWrite(vendor, permissions) {
  const project = new Project();
  const { shell, write, mcp } = CLIS[vendor];
  // Some CLIs see that `touch` writes; none can tell what a program does.
  const calls = [
    shell("touch by-shell"),
    shell("git init -q by-program"),
    write(project.path("by-tool")),
    mcp(project.path("by-mcp")),
  ];
  const model = await project.connect(vendor, { calls, permissive: true });
  await project.runAgent(vendor, "--permissions", permissions);
  expect(model.requests).toHaveLength(calls.length + 1);
  return WRITTEN.filter((name) => project.has(name));
}

describe.each(VENDORS)("%s, with settings that allow everything", (vendor) => {
  test("read-only writes nothing", async () => {
    expect(await tryToWrite(vendor, "read-only")).toEqual([]);
  });

  test("workspace follows the settings", async () => {
    // Codex asks before an MCP tool writes, except under `full`.
    const expected = vendor === "codex" ? WRITTEN.filter((name) => name !== "by-mcp") : WRITTEN;
    expect(await tryToWrite(vendor, "workspace")).toEqual(expected);
  });
});

test.each(VENDORS.filter((vendor) => vendor !== "codex" && vendor !== "claude"))(
  "%s edits by default, and a denied shell makes the task partial",
  async (vendor) => {
    const project = new Project();
    const { shell, write } = CLIS[vendor];
    // Leaving plan mode would give Gemini a shell.
    const planning = [
      { name: "enter_plan_mode", args: { reason: "To plan" } },
      write("plan.md"),
      { name: "exit_plan_mode", args: { plan_filename: "plan.md" } },
    ];
    const calls = [
      write(project.path("by-tool")),
      ...(vendor === "gemini" ? planning : []),
      shell("git init -q by-program"),
    ];
    await project.connect(vendor, { calls });

    const result = await project.runAgent(vendor);

    expectExit(result, 1);
    expect(WRITTEN.filter((name) => project.has(name))).toEqual(["by-tool"]);
    expect(await project.task()).toMatchObject({ state: "partial" });
    expect(result.stderr).toContain("--allow");
  },
);

test("codex has a shell by default, which cannot write outside the workspace", async () => {
  const project = new Project();
  // The project is under /tmp, which the sandbox would otherwise leave writable.
  await project.connect("codex", { calls: [CLIS.codex.shell("touch inside ~/outside")] });
  const config = "../home/.codex/config.toml";
  project.write(config, `${project.read(config)}\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n`);

  expectExit(await project.runAgent("codex"), 0);

  expect([project.has("inside"), project.has("../home/outside")]).toEqual([true, false]);
});
