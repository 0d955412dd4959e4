import { findOnPath } from "../../scripts/tools";

/** For a test that needs another program: it is skipped without it, except in CI, where it fails. */
export function need(name, { skip }) {
  const path = findOnPath(name);
  if (!path && !process.env.CI) skip(`${name} is not installed`);
  if (!path) throw new Error(`${name} must be installed in CI`);
  return path;
}
