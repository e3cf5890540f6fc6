import { normalise } from '../commands/markdown-ranges.ts';
import { visibleText } from '../commands/visible-text.ts';
import type { PullRequest } from '../github/github.ts';
import { newIntentId } from '../intent/ids.ts';
import type { Flags, TaskPayload } from '../intent/intent.ts';
import { propose } from '../intent/lifecycle.ts';
import { cut } from '../messages/markdown.ts';
import * as replies from '../messages/replies.ts';
import { INPUT_BYTES } from '../messages/status.ts';
import { runLimits } from '../policy/limits.ts';
import { defaultPolicy } from '../policy/policy.ts';
import { runnerProblem } from '../runners/availability.ts';
import type { Context } from './context.ts';
import type { Decision } from './decision.ts';
import { acknowledge, type Occasion, refuse } from './occasion.ts';
import { readPullRequest } from './pull-request.ts';

export interface TaskRequest {
  flags: Flags;
  instructions: string;
  /** For the Intent's log. */
  reason: string;
}

/** Freezes a request as a new Intent, or says why not. */
export async function requestTask(
  context: Context,
  occasion: Occasion,
  request: TaskRequest,
): Promise<Decision> {
  const { settings } = context;
  const { thread } = occasion;
  const { flags } = request;
  const decline = (reason: string, text: string): Decision =>
    refuse(occasion, { attempted: 'process', reason }, text);

  const policy = defaultPolicy(settings.agent.defaultRunner);
  const runner = flags.runner ?? policy.runner;
  const limits = runLimits(policy, runner, settings);
  const budgetUsd = flags.budgetUsd ?? limits.budgetUsd;
  if (budgetUsd > limits.budgetUsd)
    return decline('budget above the limit', replies.overBudget(budgetUsd, limits.budgetUsd));
  if (Buffer.byteLength(request.instructions) > INPUT_BYTES)
    return decline('too long', replies.tooLong(INPUT_BYTES));
  const problem = await runnerProblem(runner, settings.agent, settings.searchPath);
  if (problem) return decline('runner not ready', replies.runnerNotReady(runner, problem));

  const client = context.github.repository(thread.repository);
  const pull = await readPullRequest(context, thread);
  const { htmlUrl: url, headBranch, baseBranch, isFork } = pull;
  const baseSha = pull.isOpen ? await client.branchHead(baseBranch) : undefined;
  if (!baseSha) return decline('pull request closed', replies.CLOSED);
  if (baseBranch === policy.archive.branch || (!isFork && headBranch === policy.archive.branch)) {
    return decline('control branch', replies.NOT_ON_CONTROL_BRANCH);
  }

  const input = await inputOf(context, request.instructions, pull);
  if (!input.instructions && !input.description) return decline('nothing asked', replies.NOTHING_ASKED);

  const payload: TaskPayload = {
    type: 'task',
    command: 'process',
    thread,
    repository: pull.repository,
    pull: { url, headBranch, baseBranch, isFork },
    headSha: pull.headSha,
    baseSha,
    harnessSha: await client.branchHead(policy.archive.branch),
    policy,
    input,
    flags,
    runner,
    model: flags.model ?? policy.model,
    limits: { ...limits, budgetUsd },
  };
  const after = propose(newIntentId(), payload, {
    actor: occasion.actor,
    reason: request.reason,
    at: occasion.at,
  });
  return { updates: [{ after }], reports: acknowledge(occasion, 'eyes') };
}

/** Cut and redacted once, here, so that the agent reads exactly what the approver is shown. */
async function inputOf(
  { redactor }: Context,
  typed: string,
  pull: PullRequest,
): Promise<TaskPayload['input']> {
  const instructions = visibleText(typed);
  const description = visibleText(pull.body);
  return {
    instructions: await redactor.redact(instructions.text),
    title: await redactor.redact(normalise(pull.title)),
    description: cut(await redactor.redact(description.text), INPUT_BYTES, '\n… (the rest is left out)'),
    hadHiddenText: instructions.hadHiddenText || description.hadHiddenText,
  };
}
