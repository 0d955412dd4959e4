// Stands in for `ssh` and the job behind it: it answers home's greeting, and then says what a file tells it to.
// A line of that file is a message, or `{ "until": TYPE }` to wait for one of home's.
const { readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const lines = createInterface(process.stdin)[Symbol.asyncIterator]();
const say = (message) => process.stdout.write(`oma:${JSON.stringify(message)}\n`);

async function until(...types) {
  for (;;) {
    const { value, done } = await lines.next();
    if (done) process.exit();
    const { type } = JSON.parse(value.slice("oma:".length) || "{}");
    if (types.includes(type)) return type;
  }
}

async function main() {
  say({ type: "host", node: "22.0.0", platform: "plan9", arch: "x64", isMusl: false, copies: [] });
  await until("installed");
  say({ type: "hello" });
  if ((await until("assign", "end")) === "assign") {
    say({ type: "haves", commits: [] });
    say({ type: "ready" });
    await until("perform");
    for (const step of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
      if (step.until) await until(step.until);
      else say(step);
    }
    await until("finish");
  }
  say({ type: "bye" });
  await until();
}

void main();
