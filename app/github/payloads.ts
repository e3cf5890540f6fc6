import { z } from 'zod';
import { STEERING } from '../../lib/commands/command.ts';
import { mayHoldCommand } from '../../lib/commands/parse.ts';
import type { RepositoryRef } from '../../lib/github/github.ts';
import type { GitHubEvent } from '../../lib/store/jobs.ts';

const Id = z.int().positive();
const Login = z.string().regex(/^[\w.[\]-]{1,100}$/);
const User = z.object({ login: Login, type: z.string() });

const Delivery = z.object({
  repository: z.object({ id: Id, name: z.string().min(1), owner: z.object({ login: Login }) }),
  /** Absent when the webhook is not an App's, and then there is nothing that Lathe could act as. */
  installation: z.object({ id: Id }).optional(),
  sender: User,
});

const Comment = Delivery.extend({
  issue: z.object({ number: Id, pull_request: z.object({}).nullish() }),
  // GitHub's own limit, in its most generous reading.
  comment: z.object({ id: Id, body: z.string().max(262_144), user: User.nullable() }),
});

const CheckRun = Delivery.extend({
  action: z.string(),
  check_run: z.object({ external_id: z.string().nullish() }),
  requested_action: z.object({ identifier: z.string().optional() }).nullish(),
});

const CheckSuite = Delivery.extend({
  check_suite: z.object({ head_sha: z.string().regex(/^[0-9a-f]{40}$/) }),
});
const PullRequest = Delivery.extend({ pull_request: z.object({ number: Id }) });

// Each gives what Lathe keeps of a payload, or nothing if it is of no concern. A malformed one throws.

export function commentEvent(payload: unknown): GitHubEvent | undefined {
  const { issue, comment, ...delivery } = Comment.parse(payload);
  const repository = repositoryOf(delivery);
  const author = comment.user;
  if (!repository || !author || isBot(author) || isBot(delivery.sender) || !mayHoldCommand(comment.body))
    return undefined;
  return {
    kind: 'comment',
    thread: { repository, number: issue.number },
    isPullRequest: Boolean(issue.pull_request),
    commentId: comment.id,
    actor: author.login,
    body: comment.body,
  };
}

export function checkRunEvent(payload: unknown): GitHubEvent | undefined {
  const { check_run: run, requested_action: button, ...delivery } = CheckRun.parse(payload);
  const repository = repositoryOf(delivery);
  const action =
    delivery.action === 'rerequested' ? 'retry' : STEERING.find((name) => name === button?.identifier);
  const intentId = run.external_id?.match(/^int_[\w-]{22}$/)?.[0];
  if (!repository || !action || !intentId || isBot(delivery.sender)) return undefined;
  return { kind: 'button', repository, intentId, actor: delivery.sender.login, action };
}

export function checkSuiteEvent(payload: unknown): GitHubEvent | undefined {
  const { check_suite: suite, ...delivery } = CheckSuite.parse(payload);
  const repository = repositoryOf(delivery);
  if (!repository || isBot(delivery.sender)) return undefined;
  return { kind: 'suite-rerun', repository, headSha: suite.head_sha, actor: delivery.sender.login };
}

/** A bot's push counts too: it starts nothing, but it may end an approval. */
export function pullRequestEvent(payload: unknown): GitHubEvent | undefined {
  const { pull_request: pull, ...delivery } = PullRequest.parse(payload);
  const repository = repositoryOf(delivery);
  return repository && { kind: 'pull-changed', thread: { repository, number: pull.number } };
}

function repositoryOf({ repository, installation }: z.infer<typeof Delivery>): RepositoryRef | undefined {
  const { id, name, owner } = repository;
  return installation && { id, owner: owner.login, name, installationId: installation.id };
}

function isBot({ type }: z.infer<typeof User>): boolean {
  return type === 'Bot';
}
