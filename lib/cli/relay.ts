import { delay } from "../process/wait";
import type { Session } from "../session/session";
import type { Wiring } from "../tasks/command-worker";
import { stderrLogOf } from "../tasks/logs";
import { FileCopier } from "./copy-file";
import { isBroken, STDERR, STDOUT } from "./output";

const RELAY_INTERVAL_MS = 20;
const SIGPIPE_EXIT_CODE = 141;

/** Passes a command's output on by way of its logs, for `oma run` with an idle timeout: silence must be visible. */
export class Relay {
  readonly #copiers: FileCopier[] = [];
  readonly #copying: Promise<void>;
  #isFinishing = false;

  constructor(readonly session: Session) {
    this.#copying = this.#copy();
  }

  readonly stdio: Wiring["stdio"] = (stdout) => {
    const stderr = stderrLogOf(stdout);
    const exactly = { asPlainText: false };
    this.#copiers.push(new FileCopier(stdout, STDOUT, exactly), new FileCopier(stderr, STDERR, exactly));
    return { stdout, stderr };
  };

  finish(): Promise<void> {
    this.#isFinishing = true;
    return this.#copying;
  }

  async #copy(): Promise<void> {
    for (let isLast = false; !isLast; ) {
      await delay(RELAY_INTERVAL_MS);
      isLast = this.#isFinishing;
      for (const copier of this.#copiers) await copier.catchUp();
      if (isBroken(STDOUT) && !isLast) this.session.interrupt("its output is no longer read", SIGPIPE_EXIT_CODE);
    }
  }
}
