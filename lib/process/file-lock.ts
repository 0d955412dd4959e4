import { native } from "./native";

/** Never waits. The OS drops the lock when its holder dies, and it shows across PID namespaces. */
export function tryLock(fd: number, mode: "shared" | "exclusive"): boolean {
  return native().tryLock(fd, mode === "shared");
}

export function unlock(fd: number): void {
  native().unlock(fd);
}
