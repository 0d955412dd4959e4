// Keeps an idle machine from going to sleep while work runs. A closed lid still puts it to sleep.
import type { Release } from "./awake-request";
import type { Variables } from "./environment";

/** Work that is over sooner pays for a timer and nothing else. */
const SHORT_WORK_MS = 3000;

let holders = 0;
let timer: NodeJS.Timeout | undefined;
let hold: Promise<Release> | undefined;

/** Calls may overlap, and then share one request to the system. Nothing of the request outlives the last of them. */
export async function keepingAwake<Result>(variables: Variables, work: () => Promise<Result>): Promise<Result> {
  // A nested oma leaves it to the outermost one.
  if (variables.OMA_KEEP_AWAKE === "0" || variables.OMA_EXECUTION_OWNER) return work();
  if (holders++ === 0) timer = setTimeout(startHolding, SHORT_WORK_MS, variables).unref();
  try {
    return await work();
  } finally {
    if (--holders === 0) await stopHolding();
  }
}

function startHolding(variables: Variables): void {
  // A machine that cannot be kept awake, such as a container, is no reason to fail the work.
  hold = import("./awake-request").then(({ requestAwake }) => requestAwake(variables)).catch(() => async () => {});
}

async function stopHolding(): Promise<void> {
  clearTimeout(timer);
  const held = hold;
  hold = undefined;
  await (await held)?.();
}
