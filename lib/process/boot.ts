/**
 * A boot has one name on Linux and Windows. On macOS it has two, as `UUID/START`, since a sandbox may hide either, and
 * version 0.1.0 recorded only the first.
 */
export function compareBoots(one: string, other: string): "same" | "different" | "unknown" {
  if (one === other) return "same";
  const otherNames = other.split("/");
  for (const [index, name] of one.split("/").entries()) {
    if (name && otherNames[index]) return name === otherNames[index] ? "same" : "different";
  }
  return "unknown";
}
