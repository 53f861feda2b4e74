/** A failure that the user can act on. Its message is one line that names the cause and the fix. */
export class LoopError extends Error {
  readonly exitCode: number = 1;
}

/** Bad usage or config, as opposed to something that went wrong. */
export class UsageError extends LoopError {
  override readonly exitCode: number = 2;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}
