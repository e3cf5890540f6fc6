import { Refusal } from '../../../domain/intent/refusal.ts';
import { redactedExcerpt } from '../../../domain/messages/text/log-excerpt.ts';
import type { Policy } from '../../../domain/policy/policy.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import type { ContentProvider } from '../../../task/content/content-provider.ts';
import type { Codebase } from '../../../task/dependencies/codebase.ts';
import { lackOf } from '../../../task/toolchains/toolchain.ts';
import type { Workspace } from '../../../task/workspace/workspace.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import type { Shell } from '../exec/exec.ts';
import type { WorkerResources } from './resources.ts';

const SHOWN_BYTES = 1000;

/** The default branch of a repository, fetched. */
export interface Trunk {
  mirror: Mirror;
  content: ContentProvider;
  branch: string;
  commit: string;
  policy: Policy;
  secrets: Codebase['secrets'];
  /** Knows those too. */
  redactor: Redactor;
}

export async function emptyShell({ sandbox }: Workspace): Promise<Shell> {
  await sandbox.create();
  return { sandbox, env: {}, pathFirst: [], allowedHosts: [] };
}

/** Checks the default branch out and sets it up. The setup is cached as a task's would be, so the next task finds it. */
export async function shellWithTrunk(
  { dependencyManager }: WorkerResources,
  workspace: Workspace,
  { mirror, content, branch, commit, policy, secrets, redactor }: Trunk,
  signal: AbortSignal,
): Promise<Shell> {
  const trunk = { branch, sha: commit };
  const tags = await mirror.tags();
  const codebase: Codebase = {
    mirror,
    content,
    subject: 'sprite',
    isFork: false,
    trunkSha: commit,
    headSha: commit,
    refs: { trunk, tags },
    // A program that only the checks need is no reason to refuse a shell.
    policy: { ...policy, verify: policy.verify === 'auto' ? [] : policy.verify },
    secrets,
    timeoutMs: policy.limits.timeout_minutes * 60_000,
    signal,
    onBlocked: () => {},
  };
  const missing = await dependencyManager.missingTools(codebase, []);
  if (missing.length > 0) throw new Refusal('INVALID_STATE', redactor.redactQuickly(lackOf(missing)));

  const { sandbox } = workspace;
  const { report, dependencyEnv, ...provided } = await dependencyManager.provide(codebase, commit, sandbox);
  if (report.status === 'failed') {
    const { command, failure, output } = report.failed;
    const excerpt = await redactedExcerpt(output, SHOWN_BYTES, redactor);
    throw new Refusal('INVALID_STATE', `Its setup failed: \`${command}\` ${failure}.\n${excerpt}`.trim());
  }
  await workspace.start({ mirror, branch, commit, trunk, tags, submodules: [] }, {}, provided.artifacts);
  await content.fill(sandbox, await content.of({ mirror, commit }, signal), signal);
  const { copyIn, ...commandEnv } = dependencyEnv;
  await copyIn();
  const notice = report.unready
    ?.map(
      ({ project, failed }) => `Lathe: ${project} is not set up: \`${failed.command}\` ${failed.failure}.\n`,
    )
    .join('');
  return { ...commandEnv, sandbox, allowedHosts: provided.allowedHosts, redactor, notice };
}
