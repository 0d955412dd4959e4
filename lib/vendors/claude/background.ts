// The work that Claude Code leaves running when it ends a turn. It begins another turn when that work is done.
import type { AgentEvent, BackgroundJob } from "../interpreter";
import { asFields, asList, asText, type Fields } from "../json-lines";

/** As the last command of a line, these never end, whatever else is said of them. */
const ENDLESS_COMMAND =
  /(?:\b(?:npm|pnpm|yarn|bun)(?: run)? (?:dev|start|serve|preview|watch)|\b(?:next dev|http\.server|runserver|nodemon|uvicorn|tail -[fF])| --watch(?:All)?)(?: [^;&|]{0,500}(?:&1)?)?$/;
const ENDLESS_WORDS =
  /\b(?:start(?: the)? (?:app|application|api|backend|frontend)|dev|serve|server|preview|watch|watcher|daemon|listen)\b/i;
const FINITE_WORDS = /\b(?:tests?|specs?|[a-z]*test|jest|e2e|build|compile|lint|install|check|bench\w*|migrat\w+)\b/i;
const REMEMBERED_CALLS = 256;

export class BackgroundJobs {
  /** The recent shell calls, by their description, which is all that the list of jobs gives. */
  readonly #calls = new Map<string, Fields>();

  readAssistant(event: Fields): void {
    for (const block of asList(asFields(event.message).content)) {
      const input = asFields(block.input);
      if (input.command) this.#calls.set(asText(input.description) || asText(input.command), input);
    }
    if (this.#calls.size > REMEMBERED_CALLS) this.#calls.delete(this.#calls.keys().next().value ?? "");
  }

  readChange(event: Fields): AgentEvent {
    return { type: "background", jobs: asList(event.tasks).map((task) => this.#jobOf(task)) };
  }

  #jobOf(task: Fields): BackgroundJob {
    const label = asText(task.description);
    const call = this.#calls.get(label);
    const command = asText(call?.command);
    const description = command && command !== label ? `${label} (${command})` : label || "a background task";
    if (/agent|workflow/.test(asText(task.task_type))) return { description, isEndless: false };
    // The agent was waiting for the result of a command that only outlasted its timeout.
    const isAwaited = call !== undefined && !call.run_in_background;
    const soundsEndless = !isAwaited && ENDLESS_WORDS.test(description) && !FINITE_WORDS.test(description);
    return { description, isEndless: soundsEndless || ENDLESS_COMMAND.test(command || label) };
  }
}
