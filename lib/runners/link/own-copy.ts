// Which oma a host is to run: a copy of this one if there are binaries for the host, and otherwise the host's own.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { engines, version } from "../../../package.json";
import { OmaError } from "../../errors";
import { PACKAGE_ROOT } from "../../package-root";
import type { ToHomeOf } from "./to-home";
import type { ToHost } from "./to-host";

type Host = ToHomeOf<"host">;

interface Copy {
  digest: string;
  /** Contents in base64, by path. */
  files: Record<string, string>;
}

const OLDEST_NODE = engines.node.replace(">=", "");
const LOCAL_BUILD = "build/Release";

/** By the folder of their binaries. */
const copies = new Map<string, Copy>();

export function chooseOma(host: Host): ToHost {
  if (host.node.localeCompare(OLDEST_NODE, "en", { numeric: true }) < 0) {
    throw new OmaError(`it has Node ${host.node}, and oma needs ${OLDEST_NODE} or later`);
  }
  const binaries = findBinaries(host);
  if (binaries === undefined) return { type: "installed", version };
  const copy = copies.get(binaries) ?? readCopy(binaries);
  copies.set(binaries, copy);
  return { type: "copy", digest: copy.digest, files: host.copies.includes(copy.digest) ? undefined : copy.files };
}

function findBinaries({ platform, arch, isMusl }: Host): string | undefined {
  const prebuilt = filesIn("prebuilds", "folders").find((folder) => basename(folder) === `${platform}-${arch}`);
  const isAlike = platform === process.platform && arch === process.arch && isMusl === runsOnMusl();
  // In the order in which this oma looks for its own.
  return isAlike && existsSync(join(PACKAGE_ROOT, LOCAL_BUILD, "oma.node")) ? LOCAL_BUILD : prebuilt;
}

function runsOnMusl(): boolean {
  return process.platform === "linux" && readFileSync("/proc/self/maps", "utf8").includes("ld-musl");
}

function readCopy(binaries: string): Copy {
  const ofCli = filesIn("dist").filter((path) => !/^dist\/(library-|index\.js)/.test(path));
  const paths = ["package.json", ...filesIn("bin"), ...ofCli, ...filesIn("policies"), ...filesIn(binaries)];
  const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(PACKAGE_ROOT, path), "base64")]));
  return { digest: createHash("sha256").update(JSON.stringify(files)).digest("hex").slice(0, 32), files };
}

function filesIn(folder: string, kind: "files" | "folders" = "files"): string[] {
  const path = join(PACKAGE_ROOT, folder);
  const entries = existsSync(path) ? readdirSync(path, { withFileTypes: true }) : [];
  const wanted = entries.filter((entry) => entry.isDirectory() === (kind === "folders"));
  return wanted.map(({ name }) => `${folder}/${name}`).sort();
}
