import { expect, test } from "vitest";
import { hasNamespaces, isolated } from "../faults/support";
import { repository } from "../store/support";

const helper = (session) => `oma agent spawn helper 'echo work >file' ${session} --isolation worktree`;

test.each([
  ["joins the session", helper("s"), "s"],
  ["opens a session of its own", helper("child"), "child"],
  ["runs below an unnamed run", `oma run ${helper("child")}`, "child"],
])("the branch of a nested command that %s shows everywhere", async (_name, prompt, session) => {
  const box = repository();

  const { stderr: summary } = await box.spawnAgent(prompt);

  const commands = [["status"], ["status", "--json"], ["report"], ["report", "--html"], ["report", "--markdown"]];
  const shown = await Promise.all(commands.map(([verb, ...flags]) => box.agent(verb, "s", ...flags)));
  for (const text of [summary, ...shown.map(({ stdout }) => stdout)]) expect(text).toContain(`oma/${session}/helper`);
  await box.agent("export", "s", "../out");
  expect(box.has(`../out/${session === "s" ? "" : "nested/child"}/patches/helper.patch`)).toBe(true);
});

test.runIf(hasNamespaces).each(["s", "child"])(
  "so does the task of one in session %s, with .git read-only",
  async (id) => {
    const box = repository();
    box.write(
      "sandboxed.sh",
      `mount --bind .git .git; mount -o remount,bind,ro .git; oma agent spawn helper true ${id}`,
    );

    // Both in the namespace, because the user may have another id there.
    const spawn = "oma agent spawn dev 'unshare --mount sh sandboxed.sh' s >/dev/null";
    const { lines } = await isolated(box, `${spawn}; oma agent status s --json`);

    expect(JSON.parse(lines.join("\n")).nested).toMatchObject([
      { within: "dev", tasks: [{ id: "helper", state: "completed" }] },
    ]);
  },
);
