import { UserError } from '../../../lib/util/user-error.ts';

/** Scripts depend on these. docs/using/cli.md explains them. */
export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  waiting: 3,
  handedOver: 4,
  notVerified: 5,
  canceled: 130,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** The command line itself is wrong. */
export class UsageError extends UserError {
  override name = 'UsageError';
}
