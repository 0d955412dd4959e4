import { type SessionReport, type StepReport, type TaskReport, withSubtasks } from "../../inspect/report";
import { groupOf } from "../live/board";
import { plural } from "../plain-text";
import { describeUsage } from "../summary/agent";
import { Axis } from "./axis";
import { html, type Markup } from "./markup";
import { MAX_TAILS, readTails, type Tails } from "./tails";
import { describeEnding, duration, hasFailed, megabytes, notesOn, stepName } from "./wording";

/** From here on, the browser lays out only the rows in sight. */
const MANY_TASKS = 200;

/** A row for each task, which opens to its steps and the ends of their logs. */
export function timelineSection(report: SessionReport): Markup {
  const { projectSteps, budgetSeconds, sessionId } = report;
  const tasks = report.tasks.flatMap(withSubtasks);
  const [axis, tails] = [new Axis(report), readTails(report)];
  const project = html`<b>(project)</b>`;
  const classes = [axis.deadline !== undefined && "timed ", tasks.length > MANY_TASKS && "many"];
  const notes = [
    "Open a row for its steps and logs. A red edge marks a step that failed or was stopped.",
    budgetSeconds !== null &&
      axis.deadline === undefined &&
      ` The deadline, at ${duration(budgetSeconds)}, is off the chart.`,
    tails.isCut && ` Only ${MAX_TAILS} logs are quoted; "oma agent logs ${sessionId}" has all.`,
  ];
  return html`<h2>Timeline</h2>
<section class="${classes}" style="--deadline:${axis.place(axis.deadline ?? 0)}">
${axisRow(axis)}
${projectSteps.length > 0 && row(project, [], projectSteps, axis, tails)}
${tasks.map((task) => row(nameOf(task), [factsOf(task), ...notesOn(task)], task.steps, axis, tails))}
</section>
<p><small>${notes}</small></p>`;
}

function axisRow(axis: Axis): Markup {
  const ticks = axis
    .ticks()
    .map(({ seconds, label }) => html`<small style="left:${axis.place(seconds)}">${label}</small>`);
  const side = (axis.deadline ?? 0) < axis.seconds / 2 && " early";
  const deadline =
    axis.deadline !== undefined && html`<small class="deadline${side}" style="left:var(--deadline)">deadline</small>`;
  return html`<div class="row axis"><span></span><span class="track">${ticks}${deadline}</span></div>`;
}

function nameOf({ id, state }: TaskReport): Markup {
  return html`<b title="${id}">${id}</b> <small class="${groupOf(state)}">${state}</small>`;
}

function factsOf(task: TaskReport): string {
  return [task.agent && `agent ${task.agent}`, plural(task.attempts, "attempt"), ...costsOf(task)]
    .filter(Boolean)
    .join(", ");
}

function costsOf({ usage, cpuSeconds, peakMemoryMb }: TaskReport | StepReport): string[] {
  return [describeUsage(usage), cpuSeconds > 0 ? `CPU ${duration(cpuSeconds)}` : "", megabytes(peakMemoryMb)].filter(
    Boolean,
  );
}

function row(name: Markup, notes: string[], steps: StepReport[], axis: Axis, { texts }: Tails): Markup {
  const seconds = steps.reduce((sum, step) => sum + step.seconds, 0);
  // A task's git commands are many and brief; they are listed if they have something to show.
  const listed = steps.filter((step) => step.kind !== "git" || step.seconds >= 1 || hasFailed(step) || texts.has(step));
  return html`<details class="task"><summary class="row"><span class="name">${name}</span>
<span class="track">${steps.map((step) => bar(step, axis))}</span>
<span class="figure">${steps.length > 0 && duration(seconds)}</span></summary>
<div class="body">${notes.map((note) => html`<p>${note}</p>`)}
<ul>${listed.map((step) => stepItem(step, texts.get(step)))}</ul></div></details>
`;
}

function bar(step: StepReport, axis: Axis): Markup {
  const title = [stepName(step), duration(step.seconds), describeEnding(step)].filter(Boolean).join(", ");
  const place = `left:${axis.place(step.offsetSeconds)};width:${axis.place(step.seconds)}`;
  return html`<i class="${step.kind}${hasFailed(step) && " failed"}" style="${place}" title="${title}"></i>`;
}

function stepItem(step: StepReport, tail: string | undefined): Markup {
  const facts = [
    step.attempt !== null && `attempt ${step.attempt}`,
    `from ${duration(step.offsetSeconds)}`,
    ...costsOf(step),
  ];
  return html`<li><div class="step"><span><i class="key ${step.kind}"></i>${stepName(step)} <b>${duration(step.seconds)}</b></span>
<span class="${hasFailed(step) ? "unfinished" : "soft"}">${describeEnding(step)}</span>
<small>${facts.filter(Boolean).join(", ")}</small></div>${tail !== undefined && html`<pre>${tail}</pre>`}</li>`;
}
