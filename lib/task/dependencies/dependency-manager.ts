import type { BlockedHost } from '../../domain/outcome/blocked-host.ts';
import type { CommandResult, SetupReport } from '../../domain/outcome/commands.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import type { CheckRun } from '../../domain/test-results/results.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import type { Check } from '../harness/checks.ts';
import type { DependencyEnv } from '../runners/agent.ts';
import type { CommitSetup } from './commit-setup.ts';

/** One run's repository. Its commits are in the mirror. */
export interface Project {
  mirror: Mirror;
  subject: string;
  isFork: boolean;
  /** Only setup may reach a host. */
  isSealed?: boolean;
  /** The default branch. */
  trunkSha: string;
  /** The commit that was approved. Any other holds an agent's work. */
  headSha: string;
  policy: Pick<Policy, 'setup' | 'network'>;
  /** Those that were read beforehand, under this policy. */
  commitSetups?: CommitSetup[];
  /** For one setup, and for one list of commands. */
  timeoutMs: number;
  signal: AbortSignal;
  onBlocked(blocked: BlockedHost): void;
}

/** A commit's installed dependencies, ready to be copied into a sandbox. */
export interface Dependencies {
  /** Not redacted yet. */
  report: SetupReport;
  /** `network.allow`, and the hosts that the default branch's setup used. */
  allowedHosts: string[];
  /** Gitignore patterns of what setup leaves in a checkout. */
  artifacts: string[];
  dependencyEnv: DependencyEnv;
}

export interface CheckOptions {
  goesOnAfterFailure?: boolean;
  /** In place of the project's. */
  timeoutMs?: number;
}

/** Runs a project's own commands, in sandboxes that no agent has touched. Once aborted, it throws the signal's reason. */
export interface DependencyManager {
  /** Those of the programs, and of the ones that the head's setup needs, that the sandbox lacks. Runs no code of the repository's. */
  missingTools(project: Project, programs: string[]): Promise<string[]>;
  /** Installs a commit's dependencies, or finds them in the cache. `sandbox` is where they are to be used. */
  provide(project: Project, commit: string, sandbox: Sandbox): Promise<Dependencies>;
  /** In a fresh checkout with untouched dependencies, up to the first that fails. If setup fails, none runs. Not redacted yet. */
  run(
    project: Project,
    commit: string,
    commands: string[],
  ): Promise<{ setup: SetupReport; results: CommandResult[] }>;
  /** The same, and reads which tests ran. It goes on after a check that only found no test. */
  check(project: Project, commit: string, checks: Check[], options?: CheckOptions): Promise<CheckRun>;
  /** How all the checks go on a commit, without their output. They run once for each tree. */
  baseline(project: Project, commit: string, checks: Check[]): Promise<CheckRun>;
  /** For a sandbox whose work is over, and may have ended before it copied its dependencies in. */
  releaseLease(sandbox: Sandbox): Promise<void>;
  /** Deletes the cached setups that no run is using. */
  emptyCache(): Promise<void>;
}
