import { findOnPath } from "../../scripts/tools";

/** For a test that needs another program: it is skipped without it, except in Linux CI, where it fails. */
export function need(name, { skip }) {
  const path = findOnPath(name);
  if (!path && !(process.env.CI && process.platform === "linux")) skip(`${name} is not installed`);
  if (!path) throw new Error(`${name} must be installed in CI`);
  return path;
}
