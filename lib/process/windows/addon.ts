import { native } from "../native";

/** What the addon has only on Windows. native/windows/bindings.cc says what each does. */
interface WindowsAddon {
  keepAwake(keep: boolean): void;
  letChildrenLeaveJob(): void;
}

export function windowsAddon(): WindowsAddon {
  return native() as unknown as WindowsAddon;
}
