import { OmaError } from "../errors";

export const UUID: RegExp = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** One word, so that no value can be read as a flag. */
export function option(name: string, value: string | undefined): string[] {
  return value ? [`${name}=${value}`] : [];
}

/** Another provider's prefix stays: a gateway may need it. */
export function withoutProvider(model: string | undefined, providers: readonly string[]): string | undefined {
  const provider = providers.find((candidate) => model?.startsWith(`${candidate}/`));
  return provider ? model?.slice(provider.length + 1) : model;
}

/** The CLIs take other text for a title or an index, and Codex then starts a new conversation without a word. */
export function checkedConversation(id: string | undefined, shape: RegExp): string | undefined {
  if (id === undefined || shape.test(id)) return id;
  throw new OmaError(`cannot continue the conversation ${JSON.stringify(id)}: that is not an id of this vendor`);
}
