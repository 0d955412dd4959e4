// A stand-in for a coding agent: no model, and two sentences that it understands. The prompt comes on stdin.
const { spawn } = require("node:child_process");
const { appendFileSync, writeFileSync } = require("node:fs");
const { text } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");

const THINKING_MS = 600;
/** Run without oma, it gives up by itself. */
const LIFETIME_MS = 120_000;

/** @type {Record<string, () => Promise<void>>} */
const ROLES = {
  async agent() {
    const prompt = await text(process.stdin);
    await sleep(THINKING_MS);
    const [, content, file] = /^Write (\S+) to (\S+)/.exec(prompt) ?? [];
    if (file) {
      writeFileSync(file, content);
      console.log(`I wrote ${content} to ${file}.`);
      return;
    }
    detach("launcher");
    console.log("I started a daemon, and am waiting for it.");
    await sleep(LIFETIME_MS);
  },
  // It exits at once, so the daemon is an orphan.
  async launcher() {
    detach("daemon");
  },
  async daemon() {
    process.on("SIGTERM", () => {});
    await sleep(LIFETIME_MS);
  },
};

/**
 * In a new session, with an empty environment: out of reach of a process-group kill.
 * @param {string} role
 * @returns {void}
 */
function detach(role) {
  spawn(process.execPath, [__filename, role], { detached: true, stdio: "ignore", env: {}, windowsHide: true }).unref();
}

const [role = "agent"] = process.argv.slice(2);
appendFileSync("processes.txt", `${process.pid} ${role}\n`);
ROLES[role]();
