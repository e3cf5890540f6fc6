import { CheckRuns, Comments, Identified, Permission, Pull, Ref } from './answers.ts';
import { parseAnswer, unless } from './errors.ts';
import type { CheckButton, CheckRunContent, OwnCheckRun, RepositoryClient, RepositoryRef } from './github.ts';
import type { Installation } from './installation.ts';

interface Self {
  appId: number;
  botUserId(): Promise<number>;
}

type CheckRunFields = {
  status: 'queued' | 'in_progress' | 'completed';
  conclusion?: Exclude<CheckRunContent['state'], 'queued' | 'in_progress'>;
  output: { title: string; summary: string; text?: string };
  actions: CheckButton[];
  details_url?: string;
};

const NOT_FOUND = 404;
const EMPTY_REPOSITORY = 409;

export function repositoryClient(
  ref: RepositoryRef,
  installation: Installation,
  self: Self,
): RepositoryClient {
  const { call, mintGitToken } = installation;
  const repo = { owner: ref.owner, repo: ref.name };
  const list = { ...repo, per_page: 100 };
  return {
    mintGitToken,

    pullRequest: (pull_number) =>
      call(async ({ rest }) => parseAnswer(Pull, await rest.pulls.get({ ...repo, pull_number }))),

    roleOf: (username) =>
      call(async ({ rest }) => {
        const request = rest.repos.getCollaboratorPermissionLevel({ ...repo, username });
        const answer = await unless([NOT_FOUND], request);
        return answer ? parseAnswer(Permission, answer) : 'none';
      }),

    branchHead: (branch) =>
      call(async ({ rest }) => {
        const request = rest.git.getRef({ ...repo, ref: `heads/${branch}` });
        const answer = await unless([NOT_FOUND, EMPTY_REPOSITORY], request);
        return answer && parseAnswer(Ref, answer).object.sha;
      }),

    react: (comment_id, content) =>
      call(async ({ rest }) => {
        await rest.reactions.createForIssueComment({ ...repo, comment_id, content });
      }),

    async findOwnComment(issue_number, marker) {
      const botUserId = await self.botUserId();
      return call(async ({ rest, paginate }) => {
        for await (const page of paginate.iterator(rest.issues.listComments, { ...list, issue_number })) {
          for (const { id, body, user } of parseAnswer(Comments, page)) {
            if (user?.id === botUserId && body?.startsWith(marker)) return { id, body };
          }
        }
        return undefined;
      });
    },

    postComment: (issue_number, body) =>
      call(async ({ rest }) => {
        return parseAnswer(Identified, await rest.issues.createComment({ ...repo, issue_number, body })).id;
      }),

    editComment: (comment_id, body) =>
      call(async ({ rest }) => {
        return Boolean(await unless([NOT_FOUND], rest.issues.updateComment({ ...repo, comment_id, body })));
      }),

    findOwnCheckRun: ({ name, headSha, externalId }) =>
      call(async ({ rest, paginate }) => {
        const query = { ...list, ref: headSha, check_name: name, app_id: self.appId, filter: 'all' } as const;
        const matches: OwnCheckRun[] = [];
        for await (const page of paginate.iterator(rest.checks.listForRef, query)) {
          for (const { id, external_id, status } of parseAnswer(CheckRuns, page)) {
            if (external_id === externalId) matches.push({ id, isCompleted: status === 'completed' });
          }
        }
        return matches.sort((a, b) => b.id - a.id)[0];
      }),

    createCheckRun: ({ name, headSha, externalId }, content) =>
      call(async ({ rest }) => {
        const key = { name, head_sha: headSha, external_id: externalId };
        const answer = await rest.checks.create({ ...repo, ...key, ...checkRunFields(content) });
        return parseAnswer(Identified, answer).id;
      }),

    updateCheckRun: (check_run_id, content) =>
      call(async ({ rest }) => {
        await rest.checks.update({ ...repo, check_run_id, ...checkRunFields(content) });
      }),
  };
}

function checkRunFields({
  state,
  title,
  summary,
  text,
  buttons,
  detailsUrl,
}: CheckRunContent): CheckRunFields {
  const shown = { output: { title, summary, text }, actions: buttons, details_url: detailsUrl };
  return state === 'queued' || state === 'in_progress'
    ? { ...shown, status: state }
    : { ...shown, status: 'completed', conclusion: state };
}
