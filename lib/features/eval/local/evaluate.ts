import { join } from 'node:path';
import { newRunId } from '../../../domain/intent/ids.ts';
import { oneLine } from '../../../domain/messages/text/markdown.ts';
import type { EvalPlan, EvalRecord, PairResult } from '../../../domain/outcome/evaluation.ts';
import { meterWithin } from '../../../infra/proxy/own-meter.ts';
import { contentOfClone } from '../../../local/clone/content.ts';
import { catchUp, controlOfClone, mirrorOfClone, shareByPolicy } from '../../../local/clone/mirror.ts';
import { policyOfClone } from '../../../local/clone/policy.ts';
import { chooseRunner, modelAndLimits, requireRunner } from '../../../local/create/agent-choice.ts';
import { warnOfUncommittedHarness } from '../../../local/create/begin.ts';
import { dailyMeter } from '../../../local/ports/meter.ts';
import type { CliContext } from '../../../local/ports/ports.ts';
import type { LocalProject } from '../../../local/project.ts';
import type { ControlBranch } from '../../../task/archive/amend.ts';
import { ContentProvider } from '../../../task/content/content-provider.ts';
import type { RunAgent } from '../../../task/runners/agent.ts';
import { createAgentRunner } from '../../../task/runners/run-agent.ts';
import { Workspace } from '../../../task/workspace/workspace.ts';
import { type RunnerName, unattended } from '../../../util/settings/runner-names.ts';
import { UserError } from '../../../util/user-error.ts';
import { keepRecord } from '../archive.ts';
import { budgetFor, type EvalSpec, planEval } from '../plan.ts';
import type { TrialContext } from '../trials/context.ts';
import { runPair } from '../trials/pair.ts';
import { isComparison } from '../verdict/attempts.ts';
import { pendingPairs } from '../verdict/verdict.ts';

/** The arguments of `lathe eval run`. */
export interface EvalRequest extends Pick<EvalSpec, 'names' | 'mode' | 'trials'> {
  candidateRef?: string;
  baselineRef?: string;
  runner?: RunnerName;
  model?: string;
  budgetUsd?: number;
  timeoutSeconds?: number;
  /** Everything but the agent runs. */
  isDry: boolean;
}

/** An eval that is ready to start, and has spent nothing. */
interface LocalEval {
  plan: EvalPlan;
  budgetUsd: number;
  isDry: boolean;
  context: TrialContext;
  control: ControlBranch;
}

const IDLE_AGENT: RunAgent = async () => ({
  ending: { kind: 'finished', result: { status: 'done', summary: 'No agent ran.' } },
  ...{ sessionId: 'none', argv: [], events: [], transcripts: {}, wasResumed: false },
});

export async function prepareEval(
  { project, resources, agent, signal }: CliContext,
  request: EvalRequest,
): Promise<LocalEval> {
  const { clone, settings, redactor } = project;
  const { names, trials, mode, isDry, timeoutSeconds } = request;
  const runner = unattended(chooseRunner('eval', request, settings, false));
  if (!isDry) await requireRunner(runner, agent);
  await catchUp(project);
  await warnOfUncommittedHarness(project);
  const policy = await policyOfClone(clone, settings);
  const mirror = await mirrorOfClone(project, resources);
  async function commitAt(ref: string): Promise<string> {
    const sha = ref.startsWith('-') ? undefined : await clone.commitAt(ref);
    if (!sha) throw new UserError(`${ref} names no commit in this clone.`);
    await mirror.obtain(sha, sha);
    return sha;
  }
  const fixturesAt = await commitAt(await project.control.tip());
  const candidate = await commitAt(request.candidateRef ?? fixturesAt);
  const baseline = request.baselineRef === undefined ? undefined : await commitAt(request.baselineRef);
  const daily = dailyMeter(project, policy);
  const leftTodayUsd = await daily.remainingUsd();
  const plan = await planEval(mirror, { leftTodayUsd, candidate, baseline, fixturesAt, mode, names, trials });
  const budgetUsd = budgetFor(plan, request.budgetUsd, policy, settings);
  const { model, limits } = modelAndLimits(runner, { model: request.model }, policy, settings);
  // The flag is the limit, so the variables must not lower it.
  const agentSettings = timeoutSeconds
    ? { ...agent.settings, timeoutSeconds: { ...agent.settings.timeoutSeconds, [runner]: timeoutSeconds } }
    : agent.settings;
  const timeoutMs = timeoutSeconds ? timeoutSeconds * 1000 : limits.timeoutMs;
  const trunk = (await clone.defaultBranch()) ?? { sha: fixturesAt, branch: project.control.branch };
  const context: TrialContext = {
    content: new ContentProvider({
      mirror,
      trunk,
      source: contentOfClone(project),
      limits: settings.content,
    }),
    ...{ settings, resources, redactor, signal, repository: mirror },
    agent: { runner, model, policy, limits: { ...limits, timeoutMs } },
    workspace: new Workspace(resources.sandboxes.open(join(resources.folder, 'box'))),
    runAgent: isDry ? IDLE_AGENT : createAgentRunner({ ...agent, settings: agentSettings }),
    scratch: join(resources.folder, 'islands'),
    meter: meterWithin(daily, budgetUsd),
  };
  return { plan, budgetUsd, isDry, context, control: await controlOfClone(project, mirror) };
}

/** Runs the pairs one after another. What has finished is recorded, also after Ctrl-C. */
export async function runEval(
  project: LocalProject,
  { plan, context, control, isDry }: LocalEval,
  onTrial: TrialContext['onTrial'],
): Promise<{ record: EvalRecord; path: string }> {
  const { agent, signal, redactor } = context;
  const { runner, model, policy } = agent;
  const pairs: PairResult[] = [];
  const start = { id: newRunId(), startedAt: new Date().toISOString(), runner, model };
  const record = { ...start, isDry: isDry || undefined, plan, pairs };
  if (isComparison(record)) {
    await keepRecord(control, record, 'start');
    await shareByPolicy(project, policy);
  }
  while (!signal.aborted) {
    const [pair] = pendingPairs(plan, pairs);
    if (!pair) break;
    const result = await runPair({ ...context, onTrial }, plan, pair).catch((error: Error) => ({
      ...pair,
      unfinished: oneLine(redactor.redactQuickly(error.message)),
    }));
    if (result) pairs.push(result);
  }
  const kept = await keepRecord(control, record, 'end');
  await shareByPolicy(project, policy);
  return kept;
}
