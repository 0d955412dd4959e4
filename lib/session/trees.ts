import { Environment, type Variables } from "../process/environment";
import type { NamedProcess } from "../process/identity";
import { KeeperPool } from "../process/keeper-pool";
import { Room } from "./step-room";

/** What the process trees of one command have in common. */
export class Trees {
  readonly environment: Environment;
  readonly keepers = new KeeperPool();
  readonly room = new Room();
  readonly survivors: NamedProcess[] = [];
  /** Each resolves when what a `setup` has left running is gone. */
  readonly lingering: Promise<unknown>[] = [];
  /** Set by a second Ctrl-C. */
  skipsGrace = false;

  constructor(
    variables: Variables,
    readonly graceMs: number,
    readonly spare: string[],
  ) {
    this.environment = new Environment(variables);
  }
}
