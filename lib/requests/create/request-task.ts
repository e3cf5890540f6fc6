import { normalise } from '../../domain/commands/markdown-ranges.ts';
import {
  COMMAND_SPECS,
  isLearning,
  runsAgent,
  runsTrials,
  type TaskCommand,
} from '../../domain/commands/table.ts';
import { newIntentId } from '../../domain/intent/ids.ts';
import { propose } from '../../domain/intent/lifecycle.ts';
import { DirectTask, type Flags, type TaskPayload } from '../../domain/intent/payload.ts';
import { INSTRUCTION_BYTES } from '../../domain/messages/input.ts';
import * as replies from '../../domain/messages/replies.ts';
import { runLimits } from '../../domain/policy/limits.ts';
import { modelFor, type Policy } from '../../domain/policy/policy.ts';
import { gatherEval } from '../../features/eval/use-cases/gather-eval.ts';
import { gatherLessons } from '../../features/skills/use-cases/gather-lessons.ts';
import { findGlobalSkills } from '../../features/skills/use-cases/global-skills.ts';
import { runnerProblem } from '../../task/runners/availability.ts';
import type { Context } from '../context.ts';
import type { Decision } from '../decision.ts';
import { acknowledge, type RequestOrigin, refuse } from '../origin.ts';
import { readPolicy } from '../read-policy.ts';
import { Declined } from './declined.ts';
import { destinationOf } from './destination.ts';
import { type Ask, gatherInput } from './gather-input.ts';
import { commitToUndo, openPlan } from './own-work.ts';
import { preflight } from './preflight.ts';
import { tipsOf } from './tips.ts';

export interface TaskRequest {
  command: TaskCommand;
  flags: Flags;
  instructions: string;
  preface?: string;
  inlineThread?: number;
  inherits?: TaskPayload['inherits'];
  direct?: TaskPayload['direct'];
  /** For `learn`: the ids of the runs to read, if not the thread's own. */
  runs?: string[];
  /** Of work that is already done, so that nothing need be read again. */
  done?: Pick<TaskPayload, 'input' | 'plan'>;
  /** For the Intent's log. */
  reason: string;
}

/** What is stored beside an Intent. */
interface Beside {
  images: Record<string, Buffer>;
  contextFiles: Record<string, string>;
}

/** Freezes a request as a new Intent, or says why not. */
export async function requestTask(
  context: Context,
  origin: RequestOrigin,
  request: TaskRequest,
): Promise<Decision> {
  try {
    const { payload, images, contextFiles } = await freeze(context, origin, request);
    const after = propose(newIntentId(), payload, { ...origin, reason: request.reason });
    await context.store.attachments.keepImages(after.id, images, payload.policy.approval.expires_hours);
    await context.store.attachments.keepContextFiles(after.id, contextFiles);
    return { updates: [{ after }], reports: acknowledge(origin, 'eyes') };
  } catch (error) {
    if (!(error instanceof Declined)) throw error;
    return refuse(origin, { attempted: request.command, reason: error.message }, error.reply);
  }
}

async function freeze(
  context: Context,
  origin: RequestOrigin,
  request: TaskRequest,
): Promise<Beside & { payload: TaskPayload }> {
  const { flags, instructions, preface = '', inlineThread, inherits } = request;
  const { thread, isPullRequest } = origin;
  const client = context.github.repository(thread.repository);
  if (!isPullRequest && COMMAND_SPECS[request.command].only === 'on-pull-requests')
    throw new Declined('not a pull request', replies.needsPullRequest(request.command));
  if (Buffer.byteLength(instructions + preface) > INSTRUCTION_BYTES)
    throw new Declined('too long', replies.tooLong(INSTRUCTION_BYTES));
  const read = await readPolicy(client, context.settings);
  if ('problem' in read) throw new Declined('unusable policy', read.problem);
  const { policy } = read;
  const agent = await agentFor(context, policy, request);

  const destination = await destinationOf(context, origin, request, policy);
  const { command, target, repository } = destination;
  const spec = COMMAND_SPECS[command];
  const undoes = spec.result === 'revert' ? await commitToUndo(context, thread, target) : undefined;
  if (spec.result === 'revert' && !undoes) throw new Declined('nothing to undo', replies.NOTHING_TO_UNDO);
  await requireReadiness(context, origin, policy);
  const tips = await tipsOf(client, destination, policy);

  const { headSha } = tips;
  const takesPlan = spec.plan && !flags.fresh && inlineThread === undefined;
  const plan = request.done ? request.done.plan : takesPlan ? await openPlan(context, thread) : undefined;
  const direct = request.direct && (await redactedDirect(context, request.direct));
  const { globalSkills, leftOut } = await findGlobalSkills(context, thread.repository, repository);
  const frozen: Omit<TaskPayload, 'input'> = {
    type: 'task',
    command,
    thread,
    inlineThread,
    repository,
    target,
    ...tips,
    harnessSha: await client.branchHead(policy.archive.branch),
    globalSkills,
    requestedAt: origin.writtenAt,
    policy,
    // A plan that is being revised binds nothing.
    plan: spec.plan === 'revises' ? undefined : plan,
    flags,
    ...agent,
    mayPushWorkflows: (await client.permissions()).workflows === 'write',
    undoes,
    direct,
    inherits,
  };
  const {
    images = {},
    contextFiles = {},
    ...given
  } = await gather(context, origin, { ...request, command, headSha, plan, direct }, frozen);
  const input = {
    ...given.input,
    leftOut: [...new Set([...given.input.leftOut, ...(leftOut ? [leftOut] : [])])],
  };
  return { payload: { ...frozen, ...given, input }, images, contextFiles };
}

/** What the agent is given. */
async function gather(
  context: Context,
  origin: RequestOrigin,
  request: TaskRequest & Ask,
  frozen: Omit<TaskPayload, 'input'>,
): Promise<Pick<TaskPayload, 'input'> & Partial<Beside>> {
  if (request.done) return { input: request.done.input };
  const asked = { ...request, actor: origin.actor };
  if (runsTrials(request.command)) return gatherEval(context, frozen, asked);
  if (isLearning(request.command)) return gatherLessons(context, frozen, asked);
  const gathered = await gatherInput(context, origin, request);
  if ('problem' in gathered) throw new Declined('nothing to work on', gathered.problem);
  return gathered;
}

async function redactedDirect({ redactor }: Context, direct: DirectTask): Promise<DirectTask> {
  const texts = Object.entries(direct).map(async ([name, text]) => [
    name,
    text && (await redactor.redact(normalise(text))),
  ]);
  return DirectTask.parse(Object.fromEntries(await Promise.all(texts)));
}

async function agentFor(
  { settings }: Context,
  policy: Policy,
  { flags, command }: TaskRequest,
): Promise<Pick<TaskPayload, 'runner' | 'model' | 'limits'>> {
  const runner = flags.runner ?? policy.runner;
  const limits = runLimits(policy, runner, settings);
  // An eval's budget is not one run's.
  const budgetUsd = (runsTrials(command) ? undefined : flags.budgetUsd) ?? limits.budgetUsd;
  if (budgetUsd > limits.budgetUsd)
    throw new Declined('budget above the limit', replies.overBudget(budgetUsd, limits.budgetUsd));
  const problem = runsAgent(command) && (await runnerProblem(runner, settings.agent, settings.searchPath));
  if (problem) throw new Declined('runner not ready', replies.runnerNotReady(runner, problem));
  return { runner, model: flags.model ?? modelFor(policy, runner), limits: { ...limits, budgetUsd } };
}

/** Before a repository's first run, so that no money is spent on a result that could not be kept. */
async function requireReadiness(
  { store, github }: Context,
  { thread }: RequestOrigin,
  policy: Policy,
): Promise<void> {
  const checked = JSON.stringify([thread.repository.id, policy.archive.branch, policy.labels]);
  if (await store.attachments.isReady(checked)) return;
  const { blockers } = await preflight(github.repository(thread.repository), policy);
  if (blockers.length > 0) throw new Declined('repository not ready', replies.notReady(blockers));
  await store.attachments.markReady(checked);
}
