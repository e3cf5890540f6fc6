import { type Excerpt, excerpt } from '../../../domain/outcome/excerpt.ts';
import type { Outcome } from '../../../domain/outcome/outcome.ts';
import type { TreeCheck } from '../../../domain/outcome/tree-check.ts';
import { POLICY_PATH } from '../../../domain/policy/policy-problem.ts';
import type { SetupSettings } from '../../../domain/policy/setup-settings.ts';
import type { TreePair } from '../../../infra/git/diff.ts';
import { sha256 } from '../../../util/digest.ts';
import { saveForApproval } from '../publish/held-diff.ts';
import type { Task, TaskPorts } from '../task.ts';

/** Proposed settings as they are tried. Until a person has read them, they reach no more than the agent may. */
export interface Access {
  settings: SetupSettings;
  /** Absent if setup may reach any public address. */
  setupHosts?: string[];
  /** Whether a part of the proposed `network.allow` is left out. */
  isNarrowed?: boolean;
}

export function accessFor(settings: SetupSettings, hosts: string[] | 'any'): Access {
  if (hosts === 'any') return { settings };
  const allow = settings.network.allow.filter((entry) => hosts.includes(entry));
  const isNarrowed = allow.length < settings.network.allow.length;
  return { settings: { ...settings, network: { allow } }, setupHosts: hosts, isNarrowed };
}

/** The blocked hosts of a failure that an approval could mend. */
export function hostsWanted(
  { status, setup, blocked = [] }: TreeCheck,
  { setupHosts, isNarrowed }: Access,
): Excerpt<string> | undefined {
  const hosts = blocked.filter(({ because }) => because === 'not-allowed').map(({ host }) => host);
  const wouldOpenMore = isNarrowed || (setupHosts && (setup.status === 'failed' || setup.unready));
  return status !== 'passed' && wouldOpenMore && hosts.length > 0 ? excerpt(hosts) : undefined;
}

interface Proposal {
  /** As YAML. */
  settings: string;
  /** From the default branch. A diff from an earlier proposal could leave out commands that nobody has read. */
  change: TreePair;
  onto: string;
  isNewBranch: boolean;
}

/** Puts the settings before a person, however the request itself was approved. */
export async function holdForHosts(
  hosts: Excerpt<string>,
  { settings, change, ...branch }: Proposal,
  ports: TaskPorts,
): Promise<Outcome> {
  const shown = await saveForApproval(change, () => new Set([POLICY_PATH]), ports);
  return {
    kind: 'held',
    hold: { level: 'controlled', reasons: [{ rule: 'network', paths: hosts }], shown },
    digest: sha256(settings),
    ...branch,
  };
}

/** Whether a person has approved the hold of these very settings. */
export function isApproved(settings: string, { continuation }: Task): boolean {
  return continuation?.kind === 'publish' && continuation.approval?.digest === sha256(settings);
}
