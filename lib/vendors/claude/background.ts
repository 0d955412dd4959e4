// The work that Claude Code leaves running when it ends a turn. It begins another turn when that work is done.
import type { AgentEvent, BackgroundJob } from "../interpreter";
import { asFields, asList, asText, type Fields } from "../json-lines";

const ENDLESS_WORDS = /\b(?:dev|serve|server|runserver|start|preview|watch|watcher|daemon|listen|nodemon|tail -f)\b/i;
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
    // The agent was waiting for the result of a subagent, and of a command that only outlasted its timeout.
    const isAwaited = /agent|workflow/.test(asText(task.task_type)) || (call !== undefined && !call.run_in_background);
    return { description, isEndless: !isAwaited && ENDLESS_WORDS.test(description) && !FINITE_WORDS.test(description) };
  }
}
