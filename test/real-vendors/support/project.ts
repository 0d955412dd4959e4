import { networkInterfaces } from "node:os";
import { expect, onTestFinished } from "vitest";
import { Sandbox } from "../../support/sandbox";
import { CLIS } from "./clis";
import { MockModel } from "./mock-model";

export const SESSION = "s";

/** Each CLI starts this in a session of its own, so a kill of the CLI's process group misses all three. */
export const LEAKY_COMMAND = "nohup sleep 988 >/dev/null 2>&1 & setsid sleep 989 >/dev/null 2>&1 & sleep 987";

/** A fresh project and home, in which the built oma runs real agent CLIs against mock models. */
export class Project extends Sandbox {
  constructor() {
    const vendorPath = process.env.OMA_TEST_VENDOR_PATH;
    if (!vendorPath || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
      throw new Error("Run these tests with `npm run test:vendors`, which cuts the agent CLIs off from the network");
    }
    super();
    this.env.PATH = `${vendorPath}:/usr/bin:/bin`;
    // Gemini CLI and Qwen Code would otherwise compile their bundles anew in each fresh home. /tmp is the run's own.
    this.env.NODE_COMPILE_CACHE = "/tmp/node-compile-cache";
  }

  /** Gives the vendor's CLI a mock model of its own, and returns that. */
  async connect(vendor, { permissive = false, ...behaviour } = {}) {
    const model = Object.assign(new MockModel(), behaviour);
    const url = await model.listen();
    onTestFinished(() => model.close());
    Object.assign(this.env, CLIS[vendor].env(url));
    for (const [name, content] of Object.entries(CLIS[vendor].files(url, permissive))) {
      this.write(`../home/${name}`, content);
    }
    return model;
  }

  /** Claude Code then has a subscription in place of an API key, and heeds the headers about its windows. */
  subscribeToClaude() {
    delete this.env.ANTHROPIC_API_KEY;
    this.env.CLAUDE_CODE_OAUTH_TOKEN = "dummy";
  }

  startAgent(vendor, ...flags) {
    return this.start(["agent", "spawn", "worker", "THE_TASK", SESSION, "--vendor", vendor, ...flags]);
  }

  runAgent(vendor, ...flags) {
    return this.startAgent(vendor, ...flags).done;
  }

  /** Returns once the agent's tool is running LEAKY_COMMAND. */
  async startLeakyAgent(vendor, ...flags) {
    const model = await this.connect(vendor, { calls: [CLIS[vendor].shell(LEAKY_COMMAND)] });
    const oma = this.startAgent(vendor, "--permissions", "full", ...flags);
    await this.untilLeaking(1);
    return { model, oma };
  }

  async untilLeaking(agents) {
    const sleeps = () => this.processes().filter(({ command }) => /^sleep 98[789]$/.test(command));
    await expect.poll(sleeps, { timeout: 120_000 }).toHaveLength(3 * agents);
  }

  async task() {
    return (await this.status(SESSION)).tasks[0];
  }
}

/** Shows oma's messages when the code is wrong. */
export function expectExit(result, code) {
  expect(result.code, result.stderr).toBe(code);
}

/** A project whose model gives `reply` to every request, and which has a vendor `spare` to fall back on. */
export async function refusedBy(vendor, reply, { subscription = false } = {}) {
  const project = new Project();
  await project.connect(vendor, { script: reply });
  if (subscription) project.subscribeToClaude();
  project.config({ vendors: { spare: { command: ["echo", "served"] } } });
  return project;
}
