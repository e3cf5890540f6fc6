import { join } from 'node:path';
import { newRunId } from '../../domain/intent/ids.ts';
import { oneLine } from '../../domain/messages/text/markdown.ts';
import type { EvalPlan, EvalRecord, Pair, PairResult } from '../../domain/outcome/evaluation.ts';
import { isComparison } from '../../features/eval/attempts.ts';
import { type Arm, runPair } from '../../features/eval/pair.ts';
import { budgetFor, planEval } from '../../features/eval/plan.ts';
import { keepRecord } from '../../features/eval/records.ts';
import type { TrialContext } from '../../features/eval/trial.ts';
import { owedPairs } from '../../features/eval/verdict.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import { meterWithin } from '../../infra/proxy/own-meter.ts';
import type { RunAgent } from '../../task/runners/agent.ts';
import { createAgentRunner } from '../../task/runners/run-agent.ts';
import { Workspace } from '../../task/workspace/workspace.ts';
import { type RunnerName, unattended } from '../../util/settings/runner-names.ts';
import { UserError } from '../../util/user-error.ts';
import { catchUp, controlOfClone, mirrorOfClone, shareUnder } from '../clone/mirror.ts';
import { policyOfClone } from '../clone/policy.ts';
import { chooseRunner, modelAndLimits, requireRunner } from '../create/agent-choice.ts';
import { warnOfUncommittedHarness } from '../create/begin.ts';
import { dailyMeter } from '../ports/meter.ts';
import type { CliContext } from '../ports/ports.ts';
import type { LocalProject } from '../project.ts';

export interface EvalRequest {
  names: string[];
  candidateRef?: string;
  baselineRef?: string;
  mode?: EvalPlan['mode'];
  runner?: RunnerName;
  model?: string;
  trials?: number;
  budgetUsd?: number;
  timeoutSeconds?: number;
  /** Everything but the agent runs. */
  isDry: boolean;
}

/** An eval that is ready to start, and has spent nothing. */
export interface LocalEval {
  plan: EvalPlan;
  budgetUsd: number;
  isDry: boolean;
  trialContext: TrialContext;
  mirror: Mirror;
}

const IDLE_AGENT: RunAgent = async () => ({
  ending: { kind: 'finished', result: { status: 'done', summary: 'No agent ran.' } },
  ...{ sessionId: 'none', argv: [], events: [], transcripts: {}, wasResumed: false },
});

export async function prepareEval(
  { project, resources, agent, signal }: CliContext,
  request: EvalRequest,
): Promise<LocalEval> {
  const { clone, control, settings, redactor } = project;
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
  const fixturesAt = await commitAt(await control.tip());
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
  const trialContext: TrialContext = {
    ...{
      runner,
      model,
      policy,
      redactor,
      signal,
      repository: mirror,
      dependencyManager: resources.dependencyManager,
    },
    limits: { ...limits, timeoutMs: timeoutSeconds ? timeoutSeconds * 1000 : limits.timeoutMs },
    workspace: new Workspace(resources.sandboxes.open(join(resources.folder, 'box'))),
    runAgent: isDry ? IDLE_AGENT : createAgentRunner({ ...agent, settings: agentSettings }),
    scratch: join(resources.folder, 'islands'),
    meter: meterWithin(daily, budgetUsd),
    hidesSkillIndex: settings.learning.isIndexSuspended,
  };
  return { plan, budgetUsd, isDry, trialContext, mirror };
}

/** Runs the pairs one after another. What has finished is recorded, also after Ctrl-C. */
export async function runEval(
  project: LocalProject,
  { plan, trialContext, mirror, isDry }: LocalEval,
  onTrial: (pair: Pair, arm: Arm) => void,
): Promise<{ record: EvalRecord; path: string }> {
  const { runner, model, signal } = trialContext;
  const start = {
    schema_version: 1 as const,
    id: newRunId(),
    startedAt: new Date().toISOString(),
    runner,
    model,
    isDry: isDry || undefined,
    plan,
  };
  const pairs: PairResult[] = [];
  const control = await controlOfClone(project, mirror);
  if (isComparison(start)) {
    await keepRecord(control, { ...start, pairs }, 'start');
    await shareUnder(project, trialContext.policy);
  }
  for (let [pair] = owedPairs(plan, pairs); pair && !signal.aborted; [pair] = owedPairs(plan, pairs)) {
    const next = pair;
    const result = await runPair(trialContext, plan, next, (arm) => onTrial(next, arm)).catch(
      (fault: unknown) =>
        signal.aborted
          ? undefined
          : { ...next, unfinished: oneLine(trialContext.redactor.redactQuickly((fault as Error).message)) },
    );
    if (result) pairs.push(result);
  }
  const { record, path } = await keepRecord(control, { ...start, pairs }, 'end');
  await shareUnder(project, trialContext.policy);
  return { record, path };
}
