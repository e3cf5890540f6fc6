import { randomBytes } from 'node:crypto';
import { DEFAULT_COMMAND } from '../../domain/commands/table.ts';
import { slugOf } from '../../domain/intent/ids.ts';
import { NO_NUMBER } from '../../domain/intent/payload.ts';
import { asApprover } from '../../domain/intent/requester.ts';
import type { RepositoryRef } from '../../infra/github/github.ts';
import type { Call } from '../../infra/queue/jobs.ts';
import { parseRepository } from '../../util/repository-name.ts';
import { UserError } from '../../util/user-error.ts';
import { type Answered, answerCaller } from '../approval/by-token.ts';
import type { Context } from '../context.ts';
import { requestTask } from './request-task.ts';

/** A task from the API. It has no issue, gets a branch of its own, and ends in a pull request. */
export async function requestDirectTask(
  context: Context,
  { caller, repo, instructions, direct }: Extract<Call, { kind: 'task' }>,
): Promise<Answered> {
  const thread = {
    repository: await locateRepository(context, repo),
    number: NO_NUMBER,
    slug: slugOf(await context.redactor.redact(direct.title), randomBytes(3).toString('hex')),
  };
  const request = { command: DEFAULT_COMMAND, flags: {}, instructions, direct, reason: 'API call' } as const;
  const origin = { by: asApprover(caller), thread, isPullRequest: false, at: context.now() };
  return answerCaller(await requestTask(context, origin, request), 'TASK_REFUSED');
}

export async function locateRepository({ github, settings }: Context, typed: string): Promise<RepositoryRef> {
  const { owner, name } = parseRepository(typed, settings.github.webUrl, 'repo');
  const repository = await github.locate(owner, name);
  if (!repository)
    throw new UserError(`The App is not installed on ${owner}/${name}, or there is no such repository.`);
  return repository;
}
