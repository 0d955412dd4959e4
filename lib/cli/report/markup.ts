import { plainText } from "../plain-text";

/** HTML that oma wrote. Anything else that goes into a page is escaped. */
export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | false | null | undefined | Content[];

export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + sourceOf(values[index])).join(""));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  if (content === false || content === null || content === undefined) return "";
  return plainText(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
