// Turns a plan's work into command lines.
import { writeFileSync } from "node:fs";
import type { Budget, Work, Workload } from "./plan";
import { type Launched, SESSION, type Stage } from "./stage";

/** Fails on what a "breaking" workload leaves, and writes down every tree that it passes. */
const LANDING_CHECK = '! ls broken-* && git rev-parse "HEAD^{tree}" >>"$CHAOS_ROUND/checked"';

export function launchWork(stage: Stage, { type, budget, workloads, retries }: Work): Launched {
  const tasks = workloads.map((workload, index) => {
    // A name that ends in "@" is completed by the workload, with the id of the candidate that runs it.
    const id = `w${stage.commands.length}-${index}${type === "race" ? "@" : ""}`;
    return { id, words: [id, ...wordsOf(workload)] };
  });
  const { flags, deadline } = flagsOf(budget);
  const session = type === "unnamed-run" ? [] : ["--session-id", SESSION];
  const common = [...session, ...flags, "--retries", String(retries), "--backoff-seconds", "0.05"];
  const facts = { deadline, vouchesFor: type === "detached" ? [] : tasks.map(({ id }) => id) };
  const words = tasks[0]?.words ?? [];
  if (type === "run" || type === "unnamed-run") return stage.launch(["run", ...common, "workload", ...words], facts);
  if (type === "spawn") return stage.launch(["agent", "spawn", "a", words.join(" "), ...common], facts);
  if (type === "race")
    return stage.launch(["agent", "spawn", "a", words.join(" "), "--candidates=2", ...common], facts);

  const file = stage.path(`tasks-${stage.commands.length}.json`);
  const specs = tasks.map(({ id, words }, index) =>
    index % 2 === 0 ? { id, run: ["workload", ...words] } : { id, agent: "a", task: words.join(" ") },
  );
  writeFileSync(
    file,
    JSON.stringify({ concurrency: 2, tasks: specs, land: type === "landing" && { verify: LANDING_CHECK } }),
  );
  return stage.launch(["agent", "parallel", file, ...common, ...(type === "detached" ? ["--no-wait"] : [])], facts);
}

export function launchResume(stage: Stage, budget: Budget): Launched {
  const { flags, deadline } = flagsOf(budget);
  return stage.launch(["agent", "resume", SESSION, "--max-attempts", "9", ...flags], { deadline });
}

export function launchLand(stage: Stage): Launched {
  return stage.launch(["agent", "land", SESSION, "--verify", LANDING_CHECK, "--grace-seconds", "0.1"]);
}

function wordsOf({ habit, seconds, nested }: Workload): string[] {
  return [habit, String(seconds), ...(nested ? [nested.session, String(nested.timeoutSeconds)] : [])];
}

function flagsOf({ flag, seconds, graceSeconds }: Budget): { flags: string[]; deadline?: number } {
  const grace = ["--grace-seconds", String(graceSeconds)];
  if (flag === "none") return { flags: grace };
  if (flag === "--timeout-seconds") return { flags: [...grace, flag, String(seconds)] };
  const deadline = Date.now() + seconds * 1000;
  return { flags: [...grace, flag, new Date(deadline).toISOString()], deadline };
}
