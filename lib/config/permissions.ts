export const PERMISSIONS = ["read-only", "workspace", "full"] as const;

export type Permissions = (typeof PERMISSIONS)[number];
