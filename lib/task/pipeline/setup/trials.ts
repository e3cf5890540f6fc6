import { problemText } from '../../../domain/messages/setup.ts';
import { type TreeCheck, verificationIn, withFewOutputs } from '../../../domain/outcome/tree-check.ts';
import { type Attempt, flawIn, type Trials } from '../../../domain/outcome/trials.ts';
import {
  type SetupSettings,
  settingsIn,
  settingsYaml,
  setupSettingsOf,
} from '../../../domain/policy/setup-settings.ts';
import type { Dependencies } from '../../dependencies/dependency-manager.ts';
import { checkTree, type TreeToCheck } from '../../tree-check/check-tree.ts';
import { commitOfWork } from '../codebase.ts';
import { catalogOf, methodFor } from '../prepare/method.ts';
import { setUp } from '../prepare/set-up.ts';
import { recall, save } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';
import type { Findings } from '../verify/check-code.ts';
import type { Candidate } from '../verify/examine-tests.ts';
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
  const file = await policyFileIn(mirror, tree);
  const found = settingsIn(file);
  const last: Attempt = {
    commit: merge?.parent ?? onto,
    settings: await redactor.redact('settings' in found ? settingsYaml(found.settings) : file),
    ...('settings' in found
      ? { check: await checkSettings(found.settings, candidate, task, ports) }
      : { problems: found.problems.map((problem) => redactor.redactQuickly(problemText(problem))) }),
  };
  await save(journal, 'trials', { ...trials, last });
  return findingsOf(last, candidate);
}

async function checkSettings(
  settings: SetupSettings,
  { tree, onto, merge }: Candidate,
  task: Task,
  ports: TaskPorts,
): Promise<TreeCheck> {
  const proposed = {
    ...(await defaultBranchOf(task, ports)),
    headSha: await commitOfWork(ports.mirror, tree, { onto, merged: merge?.parent }),
    policy: { ...task.policy, ...settings },
    // The agent's commands are trusted no more than a fork's.
    isFork: true,
    lender: { trunkSha: task.source.trunk.sha, policy: task.policy },
  };
  return withFewOutputs(await checkTree(proposed, ports, { triesBrokenCode: true }));
}

async function defaultBranchOf(task: Task, { codebases, mirror }: TaskPorts): Promise<TreeToCheck> {
  const { profiles } = await catalogOf(task, mirror);
  return { ...(await codebases.at(task.source.trunk.sha)), policy: task.policy, profiles };
}

function findingsOf({ check, problems = [] }: Attempt, { tree, onto }: Candidate): Findings {
  if (!check || check.obstacle) {
    const output = check?.obstacle ?? problems.join('\n');
    const result = { command: 'reading the settings', failure: 'found a fault', output, ms: 0 };
    return { status: 'failed', profiles: [], results: [result] };
  }
  const isHollow = check.status === 'passed' && flawIn(check) !== undefined;
  return { ...verificationIn(check, { tree, onto }), ...(isHollow && { status: 'not_verified' }) };
}
