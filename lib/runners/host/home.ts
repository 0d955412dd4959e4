import type { Readable, Writable } from "node:stream";
import { errorMessage, OmaError } from "../../errors";
import type { Stop } from "../../journal/stops";
import { Channel } from "../link/channel";
import type { ToHome, ToHomeOf } from "../link/to-home";
import type { ToHost } from "../link/to-host";
import type { Work } from "../packs";

export interface HomeStream {
  input: Readable;
  output: Writable;
  silenceMs: number;
}

/** The host's end of the link. When that breaks, every open question is answered with no. */
export class Home {
  readonly #channel: Channel<ToHost, ToHome>;
  readonly #admissions = new Map<string, (refusal?: Stop) => void>();
  #onSaved?: (failure?: string) => void;
  #loss?: Stop;

  constructor({ input, output, silenceMs }: HomeStream) {
    this.#channel = new Channel({ input, output, maxLineBytes: Infinity, parse: (value) => value as ToHost });
    this.#channel.breakAfterSilence(silenceMs);
    this.#channel.startPinging();
  }

  get isLost(): boolean {
    return this.#channel.isBroken;
  }

  send(message: ToHome): Promise<void> {
    return this.#channel.send(message);
  }

  /** The next message that is no answer. Throws once the link is broken. */
  async receive(): Promise<ToHost> {
    try {
      for (;;) {
        const message = await this.#channel.receive();
        if (message.type === "admission") this.#admissions.get(message.tree)?.(message.refusal);
        else if (message.type === "saved") this.#onSaved?.(message.failure);
        else return message;
      }
    } catch (error) {
      this.#loss = { reason: "interrupted", detail: errorMessage(error) };
      for (const answer of this.#admissions.values()) answer(this.#loss);
      this.#onSaved?.(this.#loss.detail);
      throw error;
    }
  }

  async askAdmission(request: ToHomeOf<"admit">): Promise<Stop | undefined> {
    if (this.#loss) return this.#loss;
    const refusal = await new Promise<Stop | undefined>((answer) => {
      this.#admissions.set(request.tree, answer);
      void this.send(request);
    });
    this.#admissions.delete(request.tree);
    return refusal;
  }

  /** Follows a pack. Throws unless the worktree at home now has the snapshot. */
  async askToSave({ head, tree }: Work): Promise<void> {
    const failure =
      this.#loss?.detail ??
      (await new Promise<string | undefined>((answer) => {
        this.#onSaved = answer;
        void this.send({ type: "checkpoint", head, tree });
      }));
    if (failure !== undefined) throw new OmaError(failure);
  }

  /** For a job that has been stopped, and must not wait for a frozen home. */
  giveUpAfter(ms: number): void {
    setTimeout(() => this.#channel.break("home did not answer after the stop"), ms).unref();
  }

  /** So that the last message is not cut off by this process's exit. */
  async awaitHangUp(): Promise<void> {
    while (await this.receive().catch(() => undefined));
  }
}
