export const EXIT = {
  ok: 0,
  failed: 1,
  quota: 123,
  timeout: 124,
  error: 125,
  cannotExecute: 126,
  notFound: 127,
  cancelled: 130,
} as const;

/** A fault that is shown as one message, without a stack. */
export class OmaError extends Error {
  override readonly name: string = "OmaError";

  constructor(
    message: string,
    readonly exitCode: number = EXIT.error,
  ) {
    super(message);
  }
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function exitCodeOfError(error: unknown): number {
  return error instanceof OmaError ? error.exitCode : EXIT.error;
}
