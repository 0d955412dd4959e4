import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished } from "vitest";
import { CLIS } from "../../real-vendors/support/clis";
import { MockModel } from "../../real-vendors/support/mock-model";
import { expectExit } from "../../runners/support/project";
import { projectWith } from "./suite";

/** At Sonnet's $3 for a million, each reply costs 30 cents. */
const REPLY = { input: 100_000, output: 0 };

/** A real Claude Code that would work for ever hears `tell`, and is stopped by `--max-cost`. Jobs reach us at `address`. */
export async function expectClaudeStoppedByCost(engine, runner, address) {
  const model = new MockModel();
  model.script = async ({ turn }) => {
    if (turn === 0) await box.agent("tell", "s", "dev", "A_LATER_WISH");
    return { call: CLIS.claude.shell(`echo ${turn} >>turns.txt; sleep 3`), usage: REPLY };
  };
  const url = await offerAt(address, await model.listen());
  onTestFinished(() => model.close());
  // Claude Code takes full permissions as root only where it is told that it is in a sandbox.
  const env = { ...CLIS.claude.env(url), IS_SANDBOX: "1" };
  const box = projectWith({ ...runner, pass_env: Object.keys(env) }, { env });
  const agent = ["--vendor", "claude", "--model", CLIS.claude.model, "--permissions", "full"];

  expectExit(await box.spawnAgent("Work", ...agent, "--runner", "far", "--max-cost", "0.8"), 123);

  const { usage, tasks } = await box.status("s");
  expect(tasks[0].state).toBe("quota");
  // The third reply passes the cap, and one more may have been on its way.
  expect([3, 4]).toContain(model.requests.length);
  expect(usage.costUsd).toBeGreaterThanOrEqual(0.8);
  expect(box.work("turns.txt")).toMatch(/^0\n1\n/);
  expect(model.requests.at(-1)).toContain("A_LATER_WISH");
  expect(box.events("delivery")[0]).not.toHaveProperty("failure");
  expect(engine.jobs()).toEqual(["bystander"]);
}

/** The mock listens on loopback, and a pod has a loopback of its own. */
async function offerAt(address, url) {
  const relay = createServer((client) => {
    const server = connect(new URL(url).port, "127.0.0.1");
    for (const [from, to] of [
      [client, server],
      [server, client],
    ])
      from.on("error", () => to.destroy()).pipe(to);
  });
  await once(relay.listen(0, address), "listening");
  onTestFinished(() => void relay.close());
  return `http://${address}:${relay.address().port}`;
}
