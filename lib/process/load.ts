import { type Identity, type Member, native, unlessExhausted } from "./native";

/** What a tree is doing besides writing. Compare two looks to see whether it has worked in between. */
export interface Load {
  /** The living processes other than the command itself. */
  helpers: Identity[];
  /** CPU time so far. A process that has exited counts only if a member has waited for it, and never on Windows. */
  leaderCpuMs: number;
  helperCpuMs: number;
}

export function measureLoad(members: Member[], leader: Identity | undefined): Load {
  const cpuMsOf = (processes: Identity[]): number =>
    processes.reduce((sum, { pid }) => sum + (unlessExhausted(() => native().cpuMs(pid)) ?? 0), 0);
  const workers = members.filter(({ keeper, spared }) => !keeper && !spared);
  const helpers = workers.filter(({ pid }) => pid !== leader?.pid);
  return {
    helpers: helpers.map(({ pid, start }) => ({ pid, start })),
    leaderCpuMs: cpuMsOf(workers.filter(({ pid }) => pid === leader?.pid)),
    helperCpuMs: cpuMsOf(helpers),
  };
}
