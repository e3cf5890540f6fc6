import { applyChange } from '../git/apply.ts';
import type { TreePair } from '../git/diff.ts';
import type { Mirror } from '../git/mirror.ts';
import { treeOf, writeCommit } from '../git/objects.ts';
import { logExcerpt } from '../messages/log-excerpt.ts';
import type { BlockedHost } from '../outcome/blocked-host.ts';
import type { CommandResult } from '../outcome/commands.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { Project } from '../workshop/workshop.ts';
import type { Task, TaskPorts } from './task.ts';

const OUTPUT_BYTES = 12_000;
const MAX_BLOCKED_HOSTS = 30;

/** The task as the workshop knows it. */
export async function projectOf(
  { source, policy }: Task,
  { mirror, signal }: TaskPorts,
  { headSha, blocked }: { headSha: string; blocked: BlockedHosts },
): Promise<Project> {
  const { subject, isFork, trunk } = source;
  await mirror.obtain(trunk.sha, `refs/heads/${trunk.branch}`);
  const timeoutMs = policy.limits.timeout_minutes * 60_000;
  const onBlocked = (host: BlockedHost): void => blocked.add(host);
  return { mirror, subject, isFork, trunkSha: trunk.sha, headSha, policy, timeoutMs, signal, onBlocked };
}

/** The first few, once each. An agent can make up any number. */
export class BlockedHosts {
  readonly all: BlockedHost[];
  readonly #redactor: Redactor;

  constructor(redactor: Redactor, earlier: BlockedHost[] = []) {
    this.#redactor = redactor;
    this.all = [...earlier];
  }

  add({ host, because }: BlockedHost): void {
    if (this.all.length >= MAX_BLOCKED_HOSTS) return;
    const shown = this.#redactor.redactQuickly(host);
    if (!this.all.some((known) => known.host === shown)) this.all.push({ host: shown, because });
  }
}

/** The whole tree of a commit with a change, or without it if the two conflict. */
export async function treeWith(mirror: Mirror, commit: string, change: TreePair): Promise<string> {
  const tree = await treeOf(mirror, commit);
  const applied = await applyChange(mirror, change, tree);
  return 'tree' in applied ? applied.tree : tree;
}

export function commitOfWork(mirror: Mirror, tree: string, parent: string): Promise<string> {
  return writeCommit(mirror, { tree, parent, message: "The agent's work" });
}

export async function fitToKeep(result: CommandResult, redactor: Redactor): Promise<CommandResult> {
  // Before, since a secret that is cut is not found. After, since colour codes may have split one.
  const output = await redactor.redact(logExcerpt(await redactor.redact(result.output), OUTPUT_BYTES));
  return { ...result, command: await redactor.redact(result.command), output };
}
