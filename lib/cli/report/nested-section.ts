import type { SessionReport } from "../../inspect/report";
import { nestedHeading, worthShowing } from "../summary/nested";
import { html, type Markup } from "./markup";
import { notesOn } from "./wording";

/** The tasks of commands that ran in sessions of their own. Their time is part of the task that started them. */
export function nestedSection(report: SessionReport): Markup[] {
  return worthShowing(report).map((nested) => {
    const items = nested.tasks.map(
      (task) => html`<li><b>${task.id}</b> ${task.state} <small>${notesOn(task).join("; ")}</small></li>`,
    );
    return html`<h2>${nestedHeading(nested, report)}</h2><ul>${items}</ul>${nested.error && html`<p>${nested.error}</p>`}`;
  });
}
