// A prompt such as "- fix this" would be read as a flag. No flag has a space in its name, and no argument a NUL.
const SHIELD = "\0";

export function shield(word: string): string {
  return /^-[^=]*\s/.test(word) ? SHIELD + word : word;
}

export function unshield(word: string): string {
  return word.startsWith(SHIELD) ? word.slice(1) : word;
}
