/** Set well above real use. Input past one of them is refused at once. */
export const LIMITS = {
  fileBytes: 16 * 2 ** 20,
  tasks: 100_000,
  yamlAliases: 100_000,
  yamlMergedKeys: 1_000_000,
  yamlDepth: 64,
  /** Values in a file once its aliases are written out. */
  yamlValues: 2_000_000,
  /** The length of all its text, likewise. */
  yamlCharacters: 128 * 2 ** 20,
  /** All the tasks of one command, with their prompts. */
  jobBytes: 128 * 2 ** 20,
  /** Longer lines of an agent's stream stay in its log, but are not parsed. */
  streamLineBytes: 16 * 2 ** 20,
  sessionDepth: 32,
  concurrency: 1000,
  retries: 1000,
  candidates: 32,
  /** Ten years. */
  seconds: 3650 * 86_400,
} as const;

export function mebibytes(bytes: number): string {
  return `${bytes / 2 ** 20} MiB`;
}
