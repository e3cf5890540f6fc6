import type { CheckKind } from '../../domain/outcome/commands.ts';

/** One command of a verification. */
export interface Check {
  /** From the repository's root. */
  run: string;
  kind: CheckKind;
  /** The name of the project that it was found in. Without one, a person wrote it, in the policy or a profile. */
  project?: string;
  folder?: string;
  /** Tells it from the project's other checks of its kind, and stays the same when its command changes. */
  name?: string;
  /** Any of these in the output means that no test ran, whatever the exit code. */
  emptyWhen: string[];
}

/** The tests, and the builds that they may need. */
export function isForTests({ kind }: Pick<Check, 'kind'>): boolean {
  return kind === 'build' || kind === 'test';
}

/** A duration such as `0.000s` stands for any, since a busy machine takes longer to run nothing. */
export function ranNoTests({ emptyWhen }: Check, output: string): boolean {
  const timeless = (text: string): string => text.replace(/\b\d+\.\d+s\b/g, '0s');
  return emptyWhen.some((sign) => timeless(output).includes(timeless(sign)));
}
