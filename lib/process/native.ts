import { dirname, join } from "node:path";
import nodeGypBuild from "node-gyp-build";
import { errorMessage, OmaError } from "../errors";
import { PACKAGE_ROOT } from "../package-root";

/** A PID is reused; together with `start` it is not, within one `Host`. */
export interface Identity {
  pid: number;
  start: string;
}

export interface Host {
  name: string;
  boot: string;
  pidNamespace: string;
}

export interface ProcessInfo extends Identity {
  parent: number;
  name: string;
  residentBytes: number;
}

export interface Member extends ProcessInfo {
  spared: boolean;
  /** The keeper of a nested oma. */
  keeper: boolean;
  /** Below such a keeper. */
  nested: boolean;
}

/** All that is known of a tree, from which its members can be found. */
export interface Trace {
  keeper: Identity;
  leader?: Identity;
  known: Identity[];
  marker: string;
  spare: string[];
}

export interface KeeperHandle {
  identity: Identity;
  send(bytes: Buffer): boolean;
  hangUp(): void;
  /** Hangs up, and lets go of the tree's output pipes. */
  close(): void;
  keepEventLoopAlive(keep: boolean): void;
}

interface KeeperOptions {
  path: string;
  shareTerminal: boolean;
  descriptors: number[];
}

/** The headers in native/os/ say what each does. */
interface Addon {
  host(): Host;
  uptimeMs(): number;
  /** Nothing for a zombie. */
  inspect(pid: number): ProcessInfo | undefined;
  commandLine(pid: number): string;
  memoryShare(pid: number): number;
  cpuMs(pid: number): number;
  signal(target: Identity, signal: "terminate" | "kill" | "wake" | "end-tree"): "sent" | "gone" | "denied";
  listTree(trace: Trace, scanId?: number): Member[];
  adoptOrphans(): boolean;
  /** These two exist only where `adoptOrphans` can succeed. native/linux/children.h describes them. */
  killOrphans(ownChildren: number[], spared: number[]): void;
  reapOrphans(ownChildren: number[]): number;
  tryLock(fd: number, shared: boolean): boolean;
  unlock(fd: number): void;
  terminalUse(): "none" | "unused" | "in-use";
  saveTerminal(): void;
  restoreTerminal(): void;
  inheritedDescriptors(): number[];
  rawArguments(): Buffer;
  rawEnvironment(): Buffer;
  spareDescriptors(): number;
  watchInterrupts(): void;
  interruptCameFromTerminal(): boolean;
  dieBy(signal: number): void;
  /** The listener gets the keeper's output as it comes, and an empty string once it has exited. */
  KeeperHandle: new (
    options: KeeperOptions,
    listener: (text: string) => void,
  ) => KeeperHandle;
}

interface Binaries {
  addon: Addon;
  keeperPath: string;
}

let binaries: Binaries | undefined;

export function native(): Addon {
  return loadBinaries().addon;
}

/** Looking at a process throws when descriptors or memory have run out. This is for a look that may be skipped. */
export function unlessExhausted<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export function loadBinaries(): Binaries {
  if (binaries) return binaries;
  try {
    const path = nodeGypBuild.path(PACKAGE_ROOT);
    const keeper = process.platform === "win32" ? "oma-keeper.exe" : "oma-keeper";
    binaries = { addon: require(path), keeperPath: join(dirname(path), keeper) };
    return binaries;
  } catch (error) {
    throw new OmaError(
      `no usable native binary for ${process.platform}-${process.arch}. Build one with a C++17 compiler and Python: ` +
        `run "npm run build" in a checkout of oma.\n${errorMessage(error)}`,
    );
  }
}
