// The test's end of fixtures/probe.js.
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";

type Order = "ping" | "freeze" | "die" | "succeed" | "fail";
type PidCheck = (pid: number) => Promise<boolean>;

const SILENCE_MS = 3000;

export class Probe {
  readonly #closed: Promise<false>;

  constructor(
    readonly name: string,
    readonly pid: number,
    readonly socket: Socket,
    readonly lines: AsyncIterator<string>,
    readonly exists: PidCheck,
  ) {
    this.#closed = new Promise((done) => socket.once("close", () => done(false)));
  }

  /** False if the process was not there to hear it. */
  async tell(order: Order): Promise<boolean> {
    this.socket.write(`${order}\n`);
    const heard = this.lines.next().then(({ done }) => !done);
    const answer = Promise.race([heard.catch(() => false), this.#closed]);
    // Wine at times keeps a killed process's socket open, so after a silence the system is asked.
    do {
      const outcome = await Promise.race([answer, setTimeout(SILENCE_MS, undefined, { ref: false })]);
      if (outcome !== undefined) return outcome;
    } while (await this.exists(this.pid));
    return false;
  }
}

export class Probes {
  readonly #all: Probe[] = [];
  readonly #sockets: Socket[] = [];
  readonly #server = createServer((socket) => void this.#greet(socket).catch(() => {}));

  constructor(readonly exists: PidCheck) {}

  async listen(): Promise<number> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return (this.#server.address() as AddressInfo).port;
  }

  /** In the order in which they started. */
  named(name: string): Probe[] {
    return this.#all.filter((probe) => probe.name === name);
  }

  /** Waits for the `nth` process of that name to start. */
  async get(name: string, nth = 1): Promise<Probe> {
    await expect.poll(() => this.named(name).length, { message: `${name} starts` }).toBeGreaterThanOrEqual(nth);
    return this.named(name)[nth - 1];
  }

  /** Waits for all that fixtures/family.js starts. */
  family(): Promise<Probe[]> {
    return Promise.all(["leader", "child", "detached", "orphan"].map((role) => this.get(role)));
  }

  /** Every process then ends itself. */
  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #greet(socket: Socket): Promise<void> {
    this.#sockets.push(socket.on("error", () => {}));
    const lines = createInterface({ input: socket })
      .on("error", () => {})
      [Symbol.asyncIterator]();
    const [name, pid] = (await lines.next()).value.split(" ");
    this.#all.push(new Probe(name, Number(pid), socket, lines, this.exists));
  }
}

/** The names of those that still answer. */
export async function living(probes: Probe[]): Promise<string[]> {
  const answers = await Promise.all(probes.map((probe) => probe.tell("ping")));
  return probes.filter((_, index) => answers[index]).map(({ name }) => name);
}
