export type Finding =
  { level: 'ok'; found: string } | { level: 'warning' | 'failed'; found: string; mend?: string };

export interface Check {
  name: string;
  run(): Promise<Finding[]>;
}

export function ok(found: string): Finding {
  return { level: 'ok', found };
}

export function warning(found: string, mend?: string): Finding {
  return { level: 'warning', found, mend };
}

export function failed(found: string, mend?: string): Finding {
  return { level: 'failed', found, mend };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
