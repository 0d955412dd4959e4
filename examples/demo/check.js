// The demo's test suite: the file must hold 42.
const { readFileSync } = require("node:fs");

const [file] = process.argv.slice(2);
const found = readFileSync(file, "utf8");
if (found !== "42") {
  console.error(`${file}: expected 42, found ${found}`);
  process.exitCode = 1;
}
