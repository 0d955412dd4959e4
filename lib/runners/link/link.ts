import { OmaError } from "../../errors";
import { atMost } from "../../process/wait";
import { Tethered, type TetheredCall } from "../tethered";
import { LOADER_SOURCE } from "./bootstrap";
import { Channel, LinkBroken } from "./channel";
import { chooseOma } from "./own-copy";
import { MAX_LINE_BYTES, parseToHome, type ToHome, type ToHomeOf } from "./to-home";
import type { ToHost } from "./to-host";

/** For a client to say why it failed, after its output has ended. */
const COMPLAINT_PATIENCE_MS = 1000;

/** Home's end of the stream to a job, through the engine's client. */
export class Link {
  /** Set once the job has started. */
  host?: ToHomeOf<"host">;
  /** An oma has started in the job. */
  hasSaidHello = false;
  /** The oma in the job has said that it leaves nothing behind. */
  hasSaidBye = false;
  readonly client: Tethered;
  readonly #channel: Channel<ToHome, ToHost>;

  constructor(client: TetheredCall) {
    this.client = new Tethered(client);
    const { stdout: input, stdin: output } = this.client;
    this.#channel = new Channel({ input, output, maxLineBytes: MAX_LINE_BYTES, parse: parseToHome });
  }

  /** Waits for the job to start, however long it is queued, and then for an oma to run in it. */
  async greet(silenceMs: number): Promise<void> {
    void this.send({ type: "loader", source: LOADER_SOURCE });
    this.host = await this.expect("host");
    // Pings would get between the loader and the oma that takes over its input, and a slow upload is no silence.
    await this.send(chooseOma(this.host));
    this.#channel.breakAfterSilence(silenceMs);
    await this.expect("hello");
    this.hasSaidHello = true;
    this.#channel.startPinging();
  }

  send(message: ToHost): Promise<void> {
    return this.#channel.send(message);
  }

  /** Throws the fault that the job reports, or `LinkBroken` with the client's last words. */
  async receive(): Promise<ToHome> {
    const message = await this.#channel.receive().catch(async (broken: LinkBroken) => {
      if (!this.client.stdin.writableEnded) await atMost(COMPLAINT_PATIENCE_MS, this.client.exitCode);
      const { complaint } = this.client;
      throw new LinkBroken(
        complaint && !this.host ? complaint : [broken.message, complaint].filter(Boolean).join(": "),
      );
    });
    if (message.type === "fault") throw new OmaError(message.reason, message.exitCode);
    this.hasSaidBye = message.type === "bye";
    return message;
  }

  async expect<Type extends ToHome["type"]>(type: Type): Promise<ToHomeOf<Type>> {
    const message = await this.receive();
    if (message.type !== type) throw new LinkBroken(`the job sent "${message.type}" where "${type}" was due`);
    return message as ToHomeOf<Type>;
  }

  get isBroken(): boolean {
    return this.#channel.isBroken;
  }

  /** The oma in the job takes the end of its input as the order to stop everything and exit. */
  hangUp(why: string): void {
    this.#channel.break(why);
    this.client.stdin.end();
  }

  /** Hangs up, and stops the client unless that has exited within `patienceMs`. */
  async close(patienceMs: number): Promise<void> {
    this.hangUp("the link was closed");
    await atMost(patienceMs, this.client.exitCode);
    await this.client.stop();
    for (const stream of [this.client.stdin, this.client.stdout]) stream.destroy();
  }
}
