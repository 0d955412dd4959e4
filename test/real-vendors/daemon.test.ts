import { expect, test } from "vitest";
import { CLIS } from "./support/clis";
import { LEAKY_COMMAND, Project, SESSION } from "./support/project";

test("a stop ends the work of Codex's terminal UI, and leaves the shared daemon alone", async () => {
  const project = new Project();
  await project.connect("codex", { calls: [CLIS.codex.shell(LEAKY_COMMAND)] });
  const config = "../home/.codex/config.toml";
  project.write(config, `${project.read(config)}\n[projects."${project.dir}"]\ntrust_level = "trusted"`);
  const daemon = (action) => project.sh(`codex app-server daemon ${action}`);
  expect(await daemon("start")).toMatchObject({ code: 0 });

  const codex = `../bin/oma run --session-id ${SESSION} -- codex --dangerously-bypass-approvals-and-sandbox THE_TASK`;
  project.spawn(["script", "-qec", `stty rows 40 cols 120; ${codex}`, "/dev/null"], {
    input: null,
    env: { TERM: "xterm" },
  });
  await project.untilLeaking(1);
  await project.oma(["agent", "cancel", SESSION]);

  expect(project.processes().filter(({ command }) => command.startsWith("sleep 98"))).toEqual([]);
  expect(await daemon("version")).toMatchObject({ code: 0 });
});
