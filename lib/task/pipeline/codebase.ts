import { redactedExcerpt } from '../../domain/messages/text/log-excerpt.ts';
import type { BlockedHost } from '../../domain/outcome/blocked-host.ts';
import type { CommandResult, SetupReport } from '../../domain/outcome/commands.ts';
import type { ServicesReport } from '../../domain/outcome/services.ts';
import { type Change, putOn, type Step } from '../../infra/git/change.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import { commitAfter } from '../../infra/git/objects.ts';
import type { Tags } from '../../infra/git/tags.ts';
import type { Redactor } from '../../util/redact/redactor.ts';
import type { Codebase } from '../dependencies/codebase.ts';
import type { CallerPorts, Codebases, Task } from './task.ts';

/** What is kept of a command's output. The agent is shown all of that. */
export const OUTPUT_BYTES = 12_000;
/** Of a failure that holds nothing. A repository may have dozens. */
export const BRIEF_OUTPUT_BYTES = 2000;
const MAX_BLOCKED_HOSTS = 30;

export function openCodebases(
  { source, policy }: Task,
  { mirror, content, preparedCheckout, signal, redactor, secrets }: CallerPorts,
): Codebases {
  const { subject, isFork, isSealed, base, trunk } = source;
  const opened = new Map<string, Codebase>();
  let blocked: BlockedHost[] = [];
  let fetchedTags = preparedCheckout?.prepared.checkout.mirror === mirror ? preparedCheckout.tags : undefined;

  function onBlocked({ host, because }: BlockedHost): void {
    blocked = firstFew([...blocked, { host: redactor.redactQuickly(host), because }]);
  }

  async function tags(): Promise<Tags> {
    fetchedTags ??= await mirror.tags();
    return fetchedTags;
  }

  async function at(headSha: string, commitSetups?: Codebase['commitSetups']): Promise<Codebase> {
    await mirror.obtain(trunk.sha, `refs/heads/${trunk.branch}`);
    await mirror.obtain(base.sha, `refs/heads/${base.branch}`);
    const refs = { base, trunk, tags: await tags() };
    const timeoutMs = policy.limits.timeout_minutes * 60_000;
    const ownSecrets = await secrets?.();
    const codebase = opened.get(headSha) ?? {
      mirror,
      content,
      subject,
      isFork,
      isSealed,
      trunkSha: trunk.sha,
      headSha,
      refs,
      policy,
      secrets: ownSecrets,
      commitSetups,
      timeoutMs,
      signal,
      onBlocked,
    };
    opened.set(headSha, codebase);
    return codebase;
  }

  return { at, tags, onBlocked, blockedWith: (earlier = []) => firstFew([...earlier, ...blocked]) };
}

/** Once each. An agent can make up any number. */
export function firstFew(hosts: BlockedHost[]): BlockedHost[] {
  return [...new Map(hosts.map((each) => [each.host, each])).values()].slice(0, MAX_BLOCKED_HOSTS);
}

/** The whole tree of a commit with a change, and any merge of the base, unless the two conflict. */
export async function treeWith(mirror: Mirror, commit: string, change: Change): Promise<string | undefined> {
  const applied = await putOn(mirror, commit, change);
  return 'step' in applied ? applied.step.after : undefined;
}

export function commitOfWork(
  mirror: Mirror,
  tree: string,
  { onto, merged }: Pick<Step, 'onto' | 'merged'>,
): Promise<string> {
  return commitAfter(mirror, { tree, parent: onto, merges: merged, message: "The agent's work" });
}

export async function fitToKeep(
  result: CommandResult,
  redactor: Redactor,
  bytes: number = OUTPUT_BYTES,
): Promise<CommandResult> {
  const output = await redactedExcerpt(result.output, bytes, redactor);
  return { ...result, command: await redactor.redact(result.command), output };
}

export async function setupToKeep(report: SetupReport, redactor: Redactor): Promise<SetupReport> {
  const unready = report.unready?.map(async (each) => ({
    ...each,
    failed: await fitToKeep(each.failed, redactor, BRIEF_OUTPUT_BYTES),
  }));
  return {
    ...report,
    ...(unready && { unready: await Promise.all(unready) }),
    ...(report.status === 'failed' && { failed: await fitToKeep(report.failed, redactor) }),
    ...(report.services && { services: servicesToKeep(report.services, redactor) }),
  };
}

/** An installer's error can quote the address of a mirror. */
export function servicesToKeep(
  { started, leftOut }: ServicesReport,
  { redactQuickly }: Redactor,
): ServicesReport {
  return { started, leftOut: leftOut.map((each) => ({ ...each, log: each.log && redactQuickly(each.log) })) };
}
