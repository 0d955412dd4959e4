// Which settings Claude Code is given. test/real-vendors shows what they do.
import { describe, expect, test } from "vitest";
import { findVendor } from "../../lib/vendors/registry";
import { Sandbox } from "../support/sandbox";

const USER = "../home/.claude/settings.json";
const PROJECT = ".claude/settings.json";
const allowing = (...allow) => ({ permissions: { allow } });

async function launch({ files = () => ({}), bwrap = "exit 0", command, ...fields }) {
  const box = new Sandbox();
  box.program("bwrap", bwrap);
  box.program("socat", "");
  for (const [name, content] of Object.entries(files(box))) box.write(name, content);
  const request = { prompt: "", permissions: "workspace", env: box.env, cwd: box.dir, folder: box.root, ...fields };
  const vendor = findVendor("claude", { claude: command });
  await vendor.trySandbox(request.env);
  const { argv, files: written = {} } = vendor.launch(request);
  const value = argv.at(-1).replace("--settings=", "");
  return { argv, settings: JSON.parse(written[value] ?? value) };
}

describe("the sandbox", () => {
  test.each([
    ["bubblewrap cannot start", { bwrap: "exit 1" }],
    ["the user has turned it off", { files: () => ({ [USER]: '\ufeff{"sandbox":{"enabled":false}}\r\n' }) }],
    ["the project has its own", { files: () => ({ [PROJECT]: { sandbox: { enabled: true } } }) }],
    ["the user allows every command", { files: () => ({ ".claude/settings.local.json": allowing("Bash") }) }],
    ["a flag allows every command", { args: ["--allowedTools", "Read", "Bash(*)"] }],
  ])("is not added if %s", async (_, situation) => {
    expect((await launch(situation)).settings.sandbox).toEqual({});
  });

  test.each([false, true])(
    "leaves out what the user allows, and what a project does if trusted is %s",
    async (trusted) => {
      const files = (box) => ({
        [USER]: allowing("Read", "Bash(npm install *)"),
        [PROJECT]: allowing("Bash(./deploy)"),
        "../home/.claude.json": { projects: { [box.dir]: { hasTrustDialogAccepted: trusted } } },
      });
      expect((await launch({ files, allowed: ["make"] })).settings.sandbox).toEqual({
        enabled: true,
        autoAllowBashIfSandboxed: true,
        excludedCommands: trusted ? ["npm install *", "./deploy"] : ["npm install *"],
      });
    },
  );
});

test("the --settings of a configured command are kept, and their secrets stay out of the arguments", async () => {
  const own = { env: { TOKEN: "SECRET" }, hooks: { Stop: [{ hooks: [] }] }, ...allowing("Read") };
  const command = ["claude", "--settings", "mine.json"];

  const { argv, settings } = await launch({ command, files: () => ({ "mine.json": own }), allowed: ["make"] });

  expect(settings).toMatchObject({ env: own.env, ...allowing("Read", "Bash(make:*)") });
  expect(settings.hooks.Stop).toHaveLength(2);
  expect(argv.join()).not.toContain("SECRET");
});
