import type { Stop } from "../journal/stops";
import type { Connection } from "../operations/run";
import type { Stdio } from "../process/protocol";
import { atMost, delay, Latch } from "../process/wait";
import { stderrLogOf } from "../session/logs";
import type { Session } from "../session/session";
import { FileCopier } from "./copy-file";
import { isBroken, STDERR, STDOUT } from "./output";

const RELAY_INTERVAL_MS = 20;
const AFTER_STOP_MS = 1000;
const SIGPIPE_EXIT_CODE = 141;

/** Passes a command's output on by way of its logs, for `oma run` with an idle timeout: silence must be visible. */
export class Relay {
  readonly connection: Connection = {
    stdio: (log) => this.#follow(log),
    catchUp: () => this.#copyRound(),
    finish: () => this.#finish(),
  };
  readonly #copiers: FileCopier[] = [];
  readonly #copied = new Latch();
  #rounds = Promise.resolve();
  #isFinishing = false;

  constructor(readonly session: Session) {
    void this.#copy().then(() => this.#copied.open());
  }

  #follow(stdout: string): Stdio {
    const stderr = stderrLogOf(stdout);
    const exactly = { asPlainText: false };
    this.#copiers.push(new FileCopier(stdout, STDOUT, exactly), new FileCopier(stderr, STDERR, exactly));
    return { stdout, stderr };
  }

  /** Returns the stop that cut the output short, as it would have cut short a command that wrote to a stalled reader. */
  async #finish(): Promise<Stop | undefined> {
    this.#isFinishing = true;
    await this.session.scope.until(this.#copied.opened);
    await atMost(AFTER_STOP_MS, this.#copied.opened);
    return this.#copied.isOpen ? undefined : this.session.scope.stop;
  }

  async #copy(): Promise<void> {
    for (let isLast = false; !isLast; ) {
      await delay(RELAY_INTERVAL_MS);
      isLast = this.#isFinishing;
      await this.#copyRound();
      if (isBroken(STDOUT) && !isLast) this.session.interrupt("its output is no longer read", SIGPIPE_EXIT_CODE);
    }
  }

  /** Each round begins after the one before it has ended. */
  #copyRound(): Promise<void> {
    this.#rounds = this.#rounds.then(async () => {
      // A log that cannot be opened now is tried again in the next round.
      for (const copier of this.#copiers) await copier.catchUp().catch(() => {});
    });
    return this.#rounds;
  }
}
