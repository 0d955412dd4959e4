import type { GypOs } from "./gyp";

export interface Target {
  /** The folder under prebuilds/, as node-gyp-build names it. */
  name: string;
  os: GypOs;
  /** zig's name for the keeper's system. */
  triple: string;
  /** zig's name for each addon's system, by file name. */
  addons: Record<string, string>;
}

/** The oldest systems that Node 20 runs on. */
export const OLDEST_GLIBC = "2.28";
const OLDEST_MACOS = "11.0";

export const HOST: string = `${process.platform}-${process.arch}`;

const CPUS = { x64: "x86_64", arm64: "aarch64" };

export const TARGETS: Target[] = Object.entries(CPUS).flatMap(([arch, cpu]): Target[] => {
  const [musl, macos, windows] = [`${cpu}-linux-musl`, `${cpu}-macos.${OLDEST_MACOS}`, `${cpu}-windows-gnu`];
  const linuxAddons = { "oma.glibc.node": `${cpu}-linux-gnu.${OLDEST_GLIBC}`, "oma.musl.node": musl };
  return [
    // Linked statically, so that one keeper serves both addons.
    { name: `linux-${arch}`, os: "linux", triple: musl, addons: linuxAddons },
    { name: `darwin-${arch}`, os: "mac", triple: macos, addons: { "oma.node": macos } },
    { name: `win32-${arch}`, os: "win", triple: windows, addons: { "oma.node": windows } },
  ];
});

export function targetNamed(name: string): Target {
  const target = TARGETS.find((candidate) => candidate.name === name);
  if (!target) throw new Error(`unknown target "${name}": choose from ${TARGETS.map((one) => one.name).join(", ")}`);
  return target;
}

/** The executables of binding.gyp: each one's file, by its target's name. */
export function programsOf(os: GypOs): Record<string, string> {
  return os === "win"
    ? { "oma-keeper": "oma-keeper.exe", "oma-launcher": "oma-launcher.exe" }
    : { "oma-keeper": "oma-keeper" };
}
