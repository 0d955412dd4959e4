// The report as one page that needs no script and no network.
import type { SessionReport } from "../../inspect/report";
import { compactCount } from "../plain-text";
import { describeCost } from "../summary/agent";
import { describeTally } from "../summary/summary";
import { html, type Markup } from "./markup";
import { nestedSection } from "./nested-section";
import { STYLE } from "./style";
import { timelineSection } from "./timeline-section";
import { describeOutcome, describeRepeats, duration, kindName, megabytes, percent } from "./wording";

export function reportPage(report: SessionReport): string {
  const { sessionId, tasks, startedAt, deadline, deadlineSource } = report;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${sessionId}: oma report</title>
<style>${STYLE}</style>
<h1>Session ${sessionId}</h1>
<p>${describeOutcome(report)}. <span class="soft">${describeTally(tasks)}</span></p>
${survivorsSection(report)}
${figures(report)}
${report.elapsedSeconds > 0 && timeSection(report)}
${timelineSection(report)}
${nestedSection(report)}
<footer>Started ${startedAt}.${deadline !== null && ` Deadline ${deadline}, from ${deadlineSource}.`}</footer>
</html>
`.source;
}

function survivorsSection({ survivors }: SessionReport): Markup | false {
  const items = survivors.map(({ pid, command, task }) => html`<li>${pid}: ${command}${task && ` (${task})`}</li>`);
  return (
    items.length > 0 &&
    html`<section class="alert"><h2>Not confirmed gone</h2><ul>${items}</ul><p>See <code>oma cleanup</code>.</p></section>`
  );
}

function figures({ elapsedSeconds, usage, spawns, cpuSeconds, peakMemoryMb }: SessionReport): Markup {
  const values = {
    Time: duration(elapsedSeconds),
    "Agent runs": spawns > 0 && String(spawns),
    Tokens: usage.tokens > 0 && compactCount(usage.tokens),
    Cost: usage.costUsd > 0 && describeCost(usage),
    "CPU time": duration(cpuSeconds),
    "Peak memory": megabytes(peakMemoryMb),
  };
  const tiles = Object.entries(values).map(
    ([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`,
  );
  return html`<dl>${tiles}</dl>`;
}

function timeSection(report: SessionReport): Markup {
  const shares = report.time.toSorted((a, b) => b.clockSeconds - a.clockSeconds);
  const bars = shares.map(
    ({ kind, clockSeconds }) =>
      html`<i class="${kind}" style="flex:${(1000 * clockSeconds) / report.elapsedSeconds}"></i>`,
  );
  const legend = shares.map(
    ({ kind, clockSeconds, taskSeconds }) =>
      html`<li title="${duration(taskSeconds)} of task time"><i class="key ${kind}"></i>${kindName(kind)}
<b>${duration(clockSeconds)}</b> <small>${percent(clockSeconds, report.elapsedSeconds)}</small></li>`,
  );
  return html`<h2>Where the time went</h2>
<div class="shares" aria-hidden="true">${bars}</div>
<ul class="legend">${legend}</ul>
<p><small>Steps that ran side by side share the clock equally. ${describeRepeats(report)}</small></p>`;
}
