import type { AgentFailure, BackgroundJob, ProgressEvent, UsageWindow } from "../../vendors/interpreter";

const REMEMBERED_STEPS = 12;
const MAX_STEP_LENGTH = 300;

/** Where one run of an agent stands, by its CLI's own account. */
export class Progress {
  conversation?: string;
  answer?: string;
  /** How the latest turn ended. Absent while a turn is under way. */
  ending?: { failure?: AgentFailure };
  background: BackgroundJob[] = [];
  /** Background work has finished since the turn ended, so the CLI is about to begin another. */
  isWaking = false;
  /** Why the CLI's retries cannot succeed. */
  hopeless?: AgentFailure;
  /** Why the CLI keeps retrying. */
  struggle?: AgentFailure;
  /** Why the latest request failed, if the agent has done nothing since. */
  lastError?: AgentFailure;
  windows: UsageWindow[] = [];
  /** The last things that the agent has said and done. */
  readonly steps: string[] = [];
  readonly deniedTools: Set<string> = new Set();
  readonly #runningCalls = new Set<string>();
  #isSettled = false;

  /** The agent has ended its turn itself, and nothing is left that would wake it. */
  get isFinished(): boolean {
    return this.ending !== undefined && !this.ending.failure && this.background.length === 0 && !this.isWaking;
  }

  /** Silence is to be expected. */
  get isBusy(): boolean {
    return this.#runningCalls.size > 0 || this.ending !== undefined;
  }

  /** Keeps the outcome as it stands: a CLI may answer the stop that follows with an error of its own. */
  settle(): void {
    this.#isSettled = true;
  }

  hear(event: ProgressEvent): void {
    switch (event.type) {
      case "conversation":
        this.conversation ??= event.id;
        break;
      case "text":
      case "tool":
        if (!this.#isSettled) this.struggle = this.lastError = undefined;
        this.steps.push(event.text.slice(0, MAX_STEP_LENGTH));
        if (this.steps.length > REMEMBERED_STEPS) this.steps.shift();
        break;
      case "call":
        if (event.isRunning) this.#runningCalls.add(event.id);
        else this.#runningCalls.delete(event.id);
        break;
      case "denied":
        this.deniedTools.add(event.tool);
        break;
      case "answer":
        this.answer = event.text;
        break;
      case "windows":
        this.windows = event.windows;
        break;
      default:
        if (!this.#isSettled) this.#hearOfOutcome(event);
    }
  }

  #hearOfOutcome(event: ProgressEvent): void {
    switch (event.type) {
      case "turn":
      case "end":
        this.ending = event.type === "end" ? event : undefined;
        this.isWaking = false;
        if (this.ending) this.#runningCalls.clear();
        break;
      case "background":
        this.isWaking ||= this.ending !== undefined && event.jobs.length < this.background.length;
        this.background = event.jobs;
        break;
      case "error":
        this.lastError = event.failure;
        break;
      case "hopeless":
        this.hopeless = event.failure;
        break;
      case "struggling":
        this.struggle = event.failure;
        break;
    }
  }
}
