// How a host that has only Node comes to run oma. The engine starts a few lines, which read the loader from the stream.
import { PREFIX } from "./channel";

export interface Bootstrap {
  marker: string;
  silenceMs: number;
  /** Folders that go before the host's PATH. */
  path: string[];
}

/** On one line, without a quote or a backslash that one of the shells on the way might read differently. */
const READ_LOADER = [
  "const timer = setTimeout(process.exit, process.argv[2], 1)",
  'const lines = require("readline").createInterface(process.stdin).on("close", () => timer.unref())',
  `lines.once("line", (line) => eval(JSON.parse(line.slice(${PREFIX.length})).source)(require, lines, timer))`,
].join("; ");

const FIND_NODE = [
  'export PATH="$1$PATH"',
  "shift",
  'command -v node >/dev/null || { echo "Node is not installed there: PATH is $PATH" >&2; exit 127; }',
  // Under a flood of output V8 would let its young generation grow by tens of megabytes, which a job's limit counts.
  'exec node --max-semi-space-size=4 -e "$@"',
].join("; ");

/** What the engine is to run. It holds nothing of the task, so it may show in any listing. */
export function bootstrapCommand({ marker, silenceMs, path }: Bootstrap): string[] {
  const before = path.map((folder) => `${folder}:`).join("");
  return ["/bin/sh", "-c", FIND_NODE, "oma", before, READ_LOADER, marker, String(silenceMs)];
}

export const LOADER_SOURCE = `(${loader.toString()})`;

/** Runs on the host, from its text, so it may use nothing outside itself. It says what the host is, and starts an oma. */
function loader(load: NodeJS.Require, lines: import("node:readline").Interface, timer: NodeJS.Timeout): void {
  const fs: typeof import("node:fs") = load("fs");
  const os: typeof import("node:os") = load("os");
  const { dirname, join }: typeof import("node:path") = load("path");
  const words = ["agent", "remote", ...process.argv.slice(1)];
  const copies = join(process.env.XDG_CACHE_HOME || join(os.homedir(), ".cache"), "oma", "copies");
  const send = (message: object): boolean => process.stdout.write(`\noma:${JSON.stringify(message)}\n`);
  const keepWaiting = (): unknown => timer.refresh();

  const write = (folder: string, files: Record<string, string>): string => {
    for (const [name, data] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
      fs.writeFileSync(join(folder, name), data, { encoding: "base64", mode: 0o700 });
    }
    return folder;
  };
  const install = (kept: string, files: Record<string, string>): string => {
    let draft: string | undefined;
    try {
      fs.mkdirSync(copies, { recursive: true, mode: 0o700 });
      draft = fs.mkdtempSync(join(copies, "."));
      fs.renameSync(write(draft, files), kept);
    } catch {
      // Another job was quicker, or there is no home to write in.
      if (draft) fs.rmSync(draft, { recursive: true, force: true });
    }
    if (fs.existsSync(kept)) return kept;
    const passing = fs.mkdtempSync(join(os.tmpdir(), "oma-copy-"));
    process.on("exit", () => fs.rmSync(passing, { recursive: true, force: true }));
    return write(passing, files);
  };
  const startCopy = (digest: string, files?: Record<string, string>): void => {
    const entry = join(files ? install(join(copies, digest), files) : join(copies, digest), "bin", "oma.js");
    process.argv = [process.execPath, entry, ...words];
    load(entry);
  };
  const startInstalled = (version: string): void => {
    const { spawn, spawnSync }: typeof import("node:child_process") = load("child_process");
    const found = spawnSync("oma", ["--version"], { encoding: "utf8" }).stdout?.trim();
    if (found !== version) {
      const needed = `this oma has no binaries for ${process.platform}-${process.arch}, so install oma ${version} there`;
      throw new Error(`${needed}; it has ${found || "none"}`);
    }
    // Not inherited, because this process has begun to read its input, and would take some of it.
    const oma = spawn("oma", words, { stdio: ["pipe", "inherit", "inherit"] });
    process.stdin.pipe(oma.stdin).on("error", () => {});
    oma.on("exit", (code) => process.exit(code ?? 1));
    process.on("SIGTERM", () => oma.kill());
  };

  process.stdin.on("data", keepWaiting);
  lines.once("line", (line) => {
    clearTimeout(timer);
    process.stdin.off("data", keepWaiting);
    lines.close();
    try {
      const order = JSON.parse(line.slice("oma:".length));
      if (order.type === "copy") startCopy(order.digest, order.files);
      else startInstalled(order.version);
    } catch (error) {
      send({ type: "fault", reason: (error as Error).message });
    }
  });
  const { platform, arch, versions } = process;
  const isMusl = platform === "linux" && fs.readFileSync("/proc/self/maps", "utf8").includes("ld-musl");
  const kept = fs.existsSync(copies) ? fs.readdirSync(copies) : [];
  send({ type: "host", node: versions.node, platform, arch, isMusl, copies: kept });
}
