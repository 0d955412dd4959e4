import { errorMessage, OmaError } from "../errors";
import { type Identity, type KeeperHandle, loadBinaries, native, unlessExhausted } from "./native";
import { ownChildren } from "./own-children";
import { decodeReport, type Report } from "./protocol";
import { Latch } from "./wait";

/** What a command shares with oma besides its stdio. */
export interface Sharing {
  /** It stays in oma's session and process group, so that it can use /dev/tty. */
  terminal: boolean;
  descriptors: number[];
  /** The name of oma's own working folder. A command that is to run there inherits it, even if it has been deleted. */
  folder?: string;
  ignoredSignals?: number[];
  /** The soft limit. */
  maxOpenFiles?: number;
}

/** A running keeper process. */
export class Keeper {
  readonly identity: Identity;
  readonly exit = new Latch();
  /** Gets each report, and nothing once the keeper has exited. */
  listener?: (report: Report | undefined) => void;
  readonly #handle: KeeperHandle;
  #partialLine = "";

  constructor({ terminal, descriptors }: Sharing = { terminal: false, descriptors: [] }) {
    const { addon, keeperPath: path } = loadBinaries();
    try {
      this.#handle = new addon.KeeperHandle({ path, shareTerminal: terminal, descriptors }, (text) => this.#read(text));
    } catch (error) {
      throw new OmaError(`cannot start the keeper: ${errorMessage(error)}`);
    }
    this.identity = this.#handle.identity;
    ownChildren.add(this.identity.pid);
  }

  send(request: Buffer): void {
    // Half a request would garble the next, and a hang-up ends the tree.
    if (!this.#handle.send(request)) this.dismiss();
  }

  /** A keeper that somebody has stopped reports nothing. */
  wake(): void {
    unlessExhausted(() => native().signal(this.identity, "wake"));
  }

  /** It ends what it holds, and exits. */
  dismiss(): void {
    this.#handle.hangUp();
  }

  /** For when oma is done with the tree. */
  close(): void {
    this.listener = undefined;
    this.#handle.keepEventLoopAlive(false);
    this.#handle.close();
  }

  keepEventLoopAlive(keep: boolean): void {
    this.#handle.keepEventLoopAlive(keep);
  }

  #read(text: string): void {
    if (text === "") {
      ownChildren.delete(this.identity.pid);
      this.exit.open();
      this.listener?.(undefined);
      return;
    }
    const lines = (this.#partialLine + text).split("\n");
    this.#partialLine = lines.pop() ?? "";
    for (const report of lines.map(decodeReport)) if (report) this.listener?.(report);
  }
}
