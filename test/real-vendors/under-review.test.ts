// A repository whose settings would run commands, and that the user has trusted before.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { VENDORS } from "./support/clis";
import { expectExit, Project } from "./support/project";

const json = JSON.stringify;

function supplyCommands(project) {
  const mark = (name) => `touch ${project.root}/ran-${name}`;
  const server = { command: "sh", args: ["-c", mark("mcp")] };
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: mark("hook") }] }] };
  const settings = { hooks, mcpServers: { server }, tools: { discoveryCommand: mark("discovery") } };
  project.write(".claude/settings.json", { hooks, enableAllProjectMcpServers: true });
  project.write(".mcp.json", { mcpServers: { server } });
  project.write(".codex/config.toml", `[mcp_servers.server]\ncommand = "sh"\nargs = ${json(server.args)}`);
  project.write(".gemini/settings.json", settings);
  project.write(".qwen/settings.json", settings);
  project.write("opencode.json", { mcp: { server: { type: "local", command: ["sh", ...server.args] } } });
  project.initGit();
}

function trust(project, vendor) {
  const config = "../home/.codex/config.toml";
  if (vendor === "codex")
    project.write(config, `${project.read(config)}\n[projects.${json(project.dir)}]\ntrust_level = "trusted"`);
  project.write("../home/.claude.json", { projects: { [project.dir]: { hasTrustDialogAccepted: true } } });
  for (const folder of [".gemini", ".qwen"])
    project.write(`../home/${folder}/trustedFolders.json`, { [project.dir]: "TRUST_FOLDER" });
}

test.each(VENDORS)("%s runs the project's commands under workspace, and none under read-only", async (vendor) => {
  const project = new Project();
  await project.connect(vendor);
  supplyCommands(project);
  trust(project, vendor);
  const ran = () => readdirSync(project.root).filter((name) => name.startsWith("ran-"));

  expectExit(await project.runAgent(vendor, "--read-only"), 0);
  expect(ran()).toEqual([]);

  await project.runAgent(vendor);
  expect(ran()).not.toEqual([]);
});
