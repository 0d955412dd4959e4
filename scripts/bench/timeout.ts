// `oma timeout` is to start as fast as `oma run`.
import { type Bench, fasterThan, medians, type Row } from "./bench";

export async function timeout(bench: Bench): Promise<Row[]> {
  const times = await medians(60, {
    timeout: () => bench.time([...bench.oma, "timeout", "60", "/bin/true"]),
    run: () => bench.time([...bench.oma, "run", "--timeout-seconds", "60", "--", "/bin/true"]),
  });
  return [fasterThan("`oma timeout 60 /bin/true`", times.timeout, "`oma run`", times.run)];
}
