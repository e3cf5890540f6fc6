import { existsSync } from 'node:fs';
import { newRunId } from '../../domain/intent/ids.ts';
import { agentText, byteSize } from '../../domain/messages/context.ts';
import { INSTRUCTION_BYTES } from '../../domain/messages/input.ts';
import { mcpFor } from '../../domain/policy/mcp.ts';
import { freezeLearning } from '../../features/skills/local/freeze-learning.ts';
import { INTERNAL_AUTHOR } from '../../infra/git/objects.ts';
import { bindingPlan } from '../../requests/create/freeze-work.ts';
import { HARNESS } from '../../task/harness/defaults.ts';
import type { AnyRunnerName } from '../../util/settings/runner-names.ts';
import { UserError } from '../../util/user-error.ts';
import { type Clone, CONTROL_FOLDER } from '../clone/clone.ts';
import { catchUp, mayShareTranscripts } from '../clone/mirror.ts';
import type { LocalResources } from '../ports/resources.ts';
import type { LocalProject } from '../project.ts';
import { requireNoUnsavedWork } from '../runs/killed-run.ts';
import { newRun, type SavedRun } from '../runs/saved-runs.ts';
import { modelAndLimits } from './agent-choice.ts';
import { freezeDirect } from './freeze-direct.ts';
import { accessOf, freezeOnGitHub } from './freeze-github.ts';
import type { Frozen, LocalRequest } from './request.ts';

/** Turns a request into a run, and claims its subject. Running the command is the approval. */
export async function beginRun(
  project: LocalProject,
  resources: LocalResources,
  request: LocalRequest,
  runner: AnyRunnerName,
): Promise<SavedRun> {
  const { settings, clone, control, reporter } = project;
  requireBrief(request.instructions);
  if (request.on) {
    // A missing token is the cause to name, and not the fetch that fails for lack of it.
    await accessOf(project);
    const subject = `${request.on.type}-${request.on.number}`;
    await resources.requireSubject(subject);
    await requireNoUnsavedWork(project, subject);
  }
  await catchUp(project);
  const { mode, source, input, threads, images, contextFiles, plan, policy, learning } = await freeze(
    project,
    resources,
    request,
  );
  if (policy.archive.branch !== control.branch) {
    throw new UserError(
      `The policy's archive branch is ${policy.archive.branch}, and this clone uses ${control.branch}. ` +
        'Pull the default branch, and run `lathe init` again.',
    );
  }
  await warnOfUncommittedHarness(project);
  if (plan)
    reporter.note(
      `${mode === 'plan' ? 'Revising' : 'Following'} the plan of ${plan.runId}. --fresh goes without it.`,
    );
  for (const { source, bytes } of input.parts ?? [])
    reporter.note(`Given to the agent: ${source} (${byteSize(bytes)}).`);
  for (const { name } of mcpFor({ policy, runner, mode }).servers)
    reporter.note(`Given to the agent: the MCP server ${name}.`);
  for (const what of input.leftOut) reporter.note(`Not given to the agent: ${what}.`);

  const user = await userName(clone);
  const task = {
    runId: newRunId(),
    leg: 1,
    mode,
    source,
    input: { ...input, text: agentText(input) },
    threads,
    plan: bindingPlan(mode, plan),
    runner,
    ...modelAndLimits(runner, request, policy, settings),
    policy,
    // Only GitHub knows whether the token may, and it says so when it refuses.
    mayPushWorkflows: true,
    keepsTranscripts: (await mayShareTranscripts(project, policy)) && !learning?.isPersonal,
    requester: user,
    approver: user,
  };
  return {
    ...newRun(task, settings.sandbox.kind, images),
    contextFiles,
    learning,
    request: await toRepeat(project, request),
  };
}

/** A reflection is not retried. */
async function toRepeat({ redactor }: LocalProject, request: LocalRequest): Promise<SavedRun['request']> {
  const { mode, on, instructions, model, budgetUsd, isFresh, withholdsReplies } = request;
  if (mode === 'reflect') return undefined;
  return {
    mode,
    on,
    instructions: await redactor.redact(instructions),
    model,
    budgetUsd,
    isFresh,
    withholdsReplies,
  };
}

function freeze(project: LocalProject, resources: LocalResources, request: LocalRequest): Promise<Frozen> {
  const { mode, on } = request;
  if (mode === 'reflect') return freezeLearning(project, resources, request.transcript);
  return on
    ? freezeOnGitHub(project, { ...request, mode }, on)
    : freezeDirect(project, { ...request, mode }, resources.claimSubject);
}

export async function warnOfUncommittedHarness({ clone, reporter }: LocalProject): Promise<void> {
  if (existsSync(clone.controlFolder) && (await clone.hasUncommitted(clone.controlFolder, HARNESS)))
    reporter.warn(
      `The harness in ${CONTROL_FOLDER}/ has uncommitted changes. The agent gets it as it is committed.`,
    );
}

export function requireBrief(text: string): void {
  if (Buffer.byteLength(text) > INSTRUCTION_BYTES)
    throw new UserError(`That text is over ${INSTRUCTION_BYTES} bytes. Commit it as a file, and name that.`);
}

export async function userName(clone: Clone): Promise<string> {
  const author = await clone.author();
  return author === INTERNAL_AUTHOR ? (clone.env.USER ?? 'the local user') : author.name;
}
