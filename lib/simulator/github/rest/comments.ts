import { Conversation } from '../comments.ts';
import { found } from '../http/exchange.ts';
import { type Access, type Comment, type Issue, isPull, timestamp } from '../state.ts';
import {
  type Call,
  NO_CONTENT,
  type Reply,
  type Routes,
  repositoryOf,
  requirePermission,
  type Verbatim,
} from './call.ts';
import { pageOf } from './paging.ts';
import { inMediaType, react, textOf } from './text.ts';

/** The routes are the same for both, but a pull request's comments need the `pull_requests` permission. */
function open(call: Call, access: Access, isWanted: (issue: Issue) => boolean): [Conversation, Issue] {
  const repository = repositoryOf(call, 'metadata', 'read');
  const issue = found(repository.issues.find(isWanted));
  requirePermission(call, isPull(issue) ? 'pull_requests' : 'issues', access);
  return [new Conversation(call, repository, issue), issue];
}

export function issueInPath(call: Call, access: Access): [Conversation, Issue] {
  return open(call, access, ({ number }) => number === Number(call.param('issue_number')));
}

function commentInPath(call: Call, access: Access = 'write'): [Conversation, Comment] {
  const isWanted = ({ id }: Comment): boolean => id === Number(call.param('comment_id'));
  const [conversation, issue] = open(call, access, ({ comments }) => comments.some(isWanted));
  return [conversation, found(issue.comments.find(isWanted))];
}

export const commentRoutes = {
  'issues/list-comments'(call: Call): Promise<Reply> {
    const [conversation, issue] = issueInPath(call, 'read');
    const since = Date.parse(call.url.searchParams.get('since') ?? timestamp(0));
    const recent = issue.comments.filter(({ updatedAt }) => Date.parse(updatedAt) >= since);
    return pageOf(call, recent, (comment) => inMediaType(call, conversation.json(comment)));
  },

  'issues/get-comment'(call: Call): Reply {
    const [conversation, comment] = commentInPath(call, 'read');
    return { body: inMediaType(call, conversation.json(comment)) };
  },

  'issues/create-comment'(call: Call): Reply {
    const [conversation] = issueInPath(call, 'write');
    const { comment } = conversation.add(call.world.botLogin, textOf(call));
    return { status: 201, body: inMediaType(call, conversation.json(comment)) };
  },

  'issues/update-comment'(call: Call): Reply {
    const [conversation, comment] = commentInPath(call);
    void conversation.edit(call.world.botLogin, comment, textOf(call));
    return { body: inMediaType(call, conversation.json(comment)) };
  },

  'issues/delete-comment'(call: Call): Verbatim {
    const [conversation, comment] = commentInPath(call);
    void conversation.delete(call.world.botLogin, comment);
    return NO_CONTENT;
  },

  'reactions/create-for-issue-comment'(call: Call): Reply {
    return react(call, commentInPath(call)[1]);
  },
} satisfies Routes;
