import type { BlockedHost } from '../../domain/outcome/blocked-host.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import type { Refs } from '../../infra/sandbox/git-dir.ts';
import type { ContentProvider } from '../content/content-provider.ts';
import type { CommitSetup } from './commit-setup.ts';
import type { SetupSecrets } from './credentials.ts';

/** One run's repository. Its commits are in the mirror. */
export interface Codebase {
  mirror: Mirror;
  content?: ContentProvider;
  subject: string;
  isFork: boolean;
  /** Only setup may reach a host. */
  isSealed?: boolean;
  /** For settings that no person has read: all that setup may reach, in place of any public address. */
  setupHosts?: string[];
  /** The default branch. Absent under a policy that is not its own, so that nothing is kept for other runs. */
  trunkSha?: string;
  /** The commit that was approved. Any other holds an agent's work. */
  headSha: string;
  /** What every checkout has beside its own commit. */
  refs?: Refs;
  policy: Pick<Policy, 'setup' | 'verify' | 'tools' | 'services' | 'env' | 'network'>;
  /** The repository's own credentials for setup. */
  secrets?: SetupSecrets;
  /** Where `trunkSha` is absent: the default branch under its own policy. A setup without credentials starts from its downloads. */
  defaultBranch?: { sha: string; policy: Codebase['policy'] };
  /** Those that were read beforehand, under this policy. */
  commitSetups?: CommitSetup[];
  /** For one setup, and for one list of commands. */
  timeoutMs: number;
  signal: AbortSignal;
  onBlocked(blocked: BlockedHost): void;
  /** Told of each line of a setup or a check, as it starts. Not redacted yet. */
  onLine?(line: string): void;
}
