// Loads the CLI's bundle together with V8's bytecode from an earlier run of the same command, which saves a third of
// what oma adds to Node's start-up. Node's own compile cache is missing from Node 20, and holds few functions, because
// it is made before any has run.
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

/** These two are filled in by scripts/build/bundle.ts. */
declare const CLI_ENTRY: string;
declare const COMMAND_NAMES: string[];

/** The cache is beside the code that it is made from, so it is as trusted as that code, and is removed with it. */
const CACHE = `${__dirname}/compile-cache`;

/** Commands run different functions of a chunk. One file for each command and chunk is all that the cache can hold. */
const COMMAND = process.argv.slice(2, 4).find((word) => COMMAND_NAMES.includes(word)) ?? "other";

/** V8 compares only its own version, which two builds of Node may share. */
const RUNTIME = Buffer.from(`${process.version} ${process.arch}\n`);

const loaded = new Map<string, object>();
const uncached = new Map<string, Script>();

process.on("exit", (code) => {
  if (code === 0 && uncached.size > 0) unlessItFails(saveBytecode);
});
load(`./${CLI_ENTRY}`);

function load(id: string): unknown {
  if (!id.startsWith("./")) return require(id);
  const name = id.slice(2);
  const known = loaded.get(name);
  if (known) return known;

  // A chunk is named by its content, so a cache file never meets other code.
  const [filename, cachePath] = [`${__dirname}/${name}`, `${CACHE}/${COMMAND}-${name}.bin`];
  const cachedData = unlessItFails(() => readBytecode(cachePath));
  const source = `(function (exports, require, __filename, __dirname) {${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(cachePath, script);
  const exports = {};
  loaded.set(name, exports);
  script.runInThisContext()(exports, load, filename, __dirname);
  return exports;
}

/**
 * V8 crashes on damaged bytecode, so a file holds two copies, which must agree. A checksum would need node:crypto or
 * node:zlib, and loading either costs much of what the cache saves.
 */
function readBytecode(path: string): Buffer | undefined {
  const bytes = readFileSync(path);
  const [first, second] = [bytes.subarray(0, bytes.length / 2), bytes.subarray(bytes.length / 2)];
  const isUsable = first.equals(second) && first.subarray(-RUNTIME.length).equals(RUNTIME);
  return isUsable ? first.subarray(0, -RUNTIME.length) : undefined;
}

function saveBytecode(): void {
  // Under sudo, saving would leave files that the owner cannot remove.
  if (process.getuid && statSync(__dirname).uid !== process.getuid()) return;
  mkdirSync(CACHE, { recursive: true, mode: 0o700 });
  for (const [path, script] of uncached) {
    const copy = [script.createCachedData(), RUNTIME];
    // A new file, so that two commands never write into the same one.
    rmSync(path, { force: true });
    writeFileSync(path, Buffer.concat([...copy, ...copy]), { flag: "wx", mode: 0o600 });
  }
}

/** Without the cache, oma is only slower. */
function unlessItFails<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
