import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { copyOfOma } from "../support/copy";
import { fakeClaude } from "../support/fake-claude";
import { OMA, Sandbox } from "../support/sandbox";

async function doctor(box, oma = OMA, options = {}) {
  const { code, stdout } = await box.spawn([process.execPath, oma, "doctor", "--json"], options).done;
  const { ok, checks } = JSON.parse(stdout);
  return { code, ok, ...Object.fromEntries(checks.map(({ name, status, detail }) => [name, `${status}: ${detail}`])) };
}

const like = (pattern) => expect.stringMatching(pattern);

test("proves containment, shows the limits as read, finds agents, and leaves nothing", async () => {
  const box = new Sandbox();
  fakeClaude(box);
  box.config({
    model_preset: "no-such-preset",
    session: { execution: { timeout_seconds: 1800 }, quota_cap: { tokens: 5 } },
    vendors: { mine: { command: ["no-such-agent"] } },
  });
  const expired = { OMA_EXECUTION_DEADLINE: "2020-01-01T00:00:00Z" };
  expect(await doctor(box, OMA, { env: expired })).toMatchObject({
    code: 0,
    ok: true,
    "on exit": like(/^ok/),
    "on deadline": like(/^ok/),
    "on crash": like(/^ok/),
    config: like(/30m 00s per session; 5 tokens/),
    ignored: like(/^warning: model_preset "no-such-preset"/),
    claude: `ok: ${box.root}/bin/claude`,
    mine: like(/^missing/),
  });
  await expect.poll(() => box.processes()).toEqual([]);
  expect([readdirSync(box.env.TMPDIR), readdirSync(box.path(".agents"))]).toEqual([[], ["oma-config.yaml"]]);
});

test("fails an oma that lets the daemon go, and stops the daemon itself", async () => {
  const box = new Sandbox();
  const oma = copyOfOma(box, ["bin", "dist", "build/Release/oma.node", "build/Release/oma-keeper"]);
  const unsupervised = `
    const [program, ...words] = process.argv.slice(process.argv.indexOf("--") + 1);
    if (process.argv[2] === "run") { process.argv = [program, ...words]; words[1] && require(process.cwd() + "/" + words[0]); }
    else require("../dist/launch.js");`;
  box.write("../copy/bin/oma.js", unsupervised);
  const wentOn = like(/^failed: .* went on running/);
  expect(await doctor(box, oma)).toMatchObject({
    code: 1,
    "on exit": wentOn,
    "on deadline": wentOn,
    "on crash": wentOn,
  });
  await expect.poll(() => box.processes()).toEqual([]);
});

test("with no native binary it says how to build one, and still checks the rest", async () => {
  const box = new Sandbox();
  box.config("session: { execution: { timeout_secnds: 5 } }");
  box.write("../state", "a file where the folder should be");
  expect(await doctor(box, copyOfOma(box, ["bin", "dist"]))).toMatchObject({
    code: 1,
    ok: false,
    native: like(/^failed: no usable native binary.*npm run build/s),
    config: like(/^failed: .*did you mean "timeout_seconds"/),
    state: like(/^ok/),
    "user state": like(/^failed: .*cannot write/),
    codex: like(/^(ok|missing)/),
  });
});
