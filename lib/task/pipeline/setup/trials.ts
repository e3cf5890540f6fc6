import { problemText } from '../../../domain/messages/setup.ts';
import { type TreeCheck, verificationIn, withFewOutputs } from '../../../domain/outcome/tree-check.ts';
import type { Attempt, Trials } from '../../../domain/outcome/trials.ts';
import { settingsIn, settingsYaml, setupSettingsOf } from '../../../domain/policy/setup-settings.ts';
import { notVerified } from '../../../domain/test-results/verdict.ts';
import type { Dependencies } from '../../dependencies/dependency-manager.ts';
import { checkTree, type TreeToCheck } from '../../tree-check/check-tree.ts';
import { commitOfWork } from '../codebase.ts';
import { catalogOf, methodFor } from '../prepare/method.ts';
import { setUp } from '../prepare/set-up.ts';
import { recall, save } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';
import type { Findings } from '../verify/check-code.ts';
import type { Candidate } from '../verify/examine-tests.ts';
import { type Access, accessFor, hostsWanted, isApproved } from './network.ts';
import { policyFileIn } from './policy-file.ts';

/** Tries the default branch's own settings, once for a run. */
export async function trialsSoFar(task: Task, ports: TaskPorts): Promise<Trials> {
  const { journal, earlier } = ports;
  const own = await recall(journal, 'trials');
  if (own) return own;
  const trials = (task.leg > 1 && earlier && (await recall(earlier, 'trials'))) || (await begin(task, ports));
  await save(journal, 'trials', trials);
  return trials;
}

async function begin(task: Task, ports: TaskPorts): Promise<Trials> {
  await save(ports.journal, 'step', 'setup');
  const present = withFewOutputs(await checkTree(await defaultBranchOf(task, ports), ports));
  return { present, pending: await pendingSettings(task, ports) };
}

async function pendingSettings(
  { source, policy }: Task,
  { mirror, redactor }: TaskPorts,
): Promise<string | undefined> {
  const tip = await mirror.fetch(`refs/heads/${source.head.branch}`);
  const found = tip && settingsIn(await policyFileIn(mirror, tip));
  if (!found || 'problems' in found) return undefined;
  const pending = settingsYaml(found.settings);
  // A branch may be left after its merge.
  return pending === settingsYaml(setupSettingsOf(policy)) ? undefined : redactor.redact(pending);
}

/** What the present settings install, if they can, so that the agent can try its commands. */
export async function setUpAsAtPresent(
  { present }: Trials,
  task: Task,
  ports: TaskPorts,
): Promise<Dependencies | undefined> {
  if (present.obstacle || present.setup.status === 'failed') return undefined;
  return setUp(task, ports, { method: await methodFor(task, ports.mirror), commitSetups: [] });
}

/** Stands in for the verification of a patch: it tries the settings that the tree has. */
export async function tryProposal(candidate: Candidate, task: Task, ports: TaskPorts): Promise<Findings> {
  const { journal, mirror, redactor } = ports;
  const { tree, onto, merge } = candidate;
  const trials = await trialsSoFar(task, ports);
  await save(journal, 'step', 'verifying');
  const hasCounted =
    trials.hasCounted || [trials.present, trials.last?.check].some((each) => each?.tests?.ran);
  const keep = (last: Omit<Attempt, 'commit'>): Promise<void> =>
    save(journal, 'trials', { ...trials, hasCounted, last: { ...last, commit: merge?.parent ?? onto } });

  const file = await policyFileIn(mirror, tree);
  const found = settingsIn(file);
  if ('problems' in found) {
    const problems = found.problems.map((problem) => redactor.redactQuickly(problemText(problem)));
    await keep({ settings: await redactor.redact(file), problems });
    const output = problems.join('\n');
    const result = { command: 'reading the settings', failure: 'found a fault', output, ms: 0 };
    return { status: 'failed', profiles: [], results: [result] };
  }

  const settings = await redactor.redact(settingsYaml(found.settings));
  const access = accessFor(found.settings, isApproved(settings, task) ? 'any' : agentsHosts(trials, task));
  const seen = await checkSettings(access, candidate, task, ports);
  // Else a build alone could take the place of tests that fail.
  const hasLostCount = hasCounted && seen.status === 'passed' && !seen.tests;
  const check = hasLostCount ? { ...seen, ...notVerified('no_test_ran') } : seen;
  await keep({ settings, check });
  return {
    ...verificationIn(check, { tree, onto }),
    ...(check.passesOnBrokenCode && { status: 'not_verified' }),
    wantedHosts: hostsWanted(check, access),
  };
}

function agentsHosts({ present }: Trials, { policy }: Task): string[] {
  return present.reachable ?? policy.network.allow;
}

async function checkSettings(
  { settings, setupHosts }: Access,
  { tree, onto, merge }: Candidate,
  task: Task,
  ports: TaskPorts,
): Promise<TreeCheck> {
  const proposed = {
    ...(await defaultBranchOf(task, ports)),
    headSha: await commitOfWork(ports.mirror, tree, { onto, merged: merge?.parent }),
    policy: { ...task.policy, ...settings },
    setupHosts,
    // No credential, and no cache that another run uses.
    isFork: true,
    defaultBranch: { sha: task.source.trunk.sha, policy: task.policy },
  };
  return withFewOutputs(await checkTree(proposed, ports, { triesBrokenCode: true }));
}

async function defaultBranchOf(task: Task, { codebases, mirror }: TaskPorts): Promise<TreeToCheck> {
  const { profiles } = await catalogOf(task, mirror);
  return { ...(await codebases.at(task.source.trunk.sha)), policy: task.policy, profiles };
}
