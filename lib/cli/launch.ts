// Loads the CLI's bundle together with V8's bytecode from an earlier run of the same command, which saves a third of
// what oma adds to Node's start-up. Node's own compile cache is made before any function has run, so it holds few.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

/** Beside the code that it is made from, so that it is as trusted as that code, and goes when that goes. */
const CACHE = `${__dirname}/compile-cache`;

/** Chunks are named by their content, so a key never meets other code. */
const [first = "", second = ""] = process.argv.slice(2);
const KEY = [process.version, process.arch, first, first === "agent" ? second : ""].join("-").replace(/[^\w.-]/g, "");

const loaded = new Map<string, object>();
const uncached = new Map<string, Script>();

function load(id: string): unknown {
  if (!id.startsWith("./")) return require(id);
  const name = id.slice(2);
  const known = loaded.get(name);
  if (known) return known;

  const [filename, cachePath] = [`${__dirname}/${name}`, `${CACHE}/${KEY}-${name}.bin`];
  const cachedData = attempt(() => readFileSync(cachePath));
  const source = `(function (exports, require, __filename, __dirname) {${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(cachePath, script);
  const exports = {};
  loaded.set(name, exports);
  script.runInThisContext()(exports, load, filename, __dirname);
  return exports;
}

function save(): void {
  // Under sudo, it would leave files that the owner cannot remove.
  if (process.getuid && statSync(__dirname).uid !== process.getuid()) return;
  mkdirSync(CACHE, { recursive: true });
  for (const [path, script] of uncached) {
    // V8 trusts what it is given, so a file appears only once it is whole.
    writeFileSync(`${path}.${process.pid}`, script.createCachedData(), { flush: true });
    renameSync(`${path}.${process.pid}`, path);
  }
}

/** Without the cache, oma is only slower. */
function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

process.on("exit", (code) => {
  if (code === 0 && uncached.size > 0) attempt(save);
});
load(`./${CLI_ENTRY}`);

/** Filled in by scripts/build/bundle.ts. */
declare const CLI_ENTRY: string;
