/** One result of a check. `fix` says what to do about it. */
export type Finding =
  { level: 'ok'; found: string } | { level: 'warning' | 'failed'; found: string; fix?: string };

export interface Check {
  name: string;
  run(): Promise<Finding[]>;
}

export function ok(found: string): Finding {
  return { level: 'ok', found };
}

export function warning(found: string, fix?: string): Finding {
  return { level: 'warning', found, fix };
}

export function failed(found: string, fix?: string): Finding {
  return { level: 'failed', found, fix };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
