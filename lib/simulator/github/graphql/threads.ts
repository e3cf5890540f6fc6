import { currentLines } from '../git/diffs.ts';
import { Violation } from '../http/exchange.ts';
import { accountType, type Json } from '../json/accounts.ts';
import { publishedComments } from '../reviews.ts';
import type { InlineComment, Pull, Repository } from '../state.ts';
import type { World } from '../world.ts';

interface Slice {
  first?: number | null;
  after?: string | null;
}

const cursorOf = ({ id }: InlineComment): string => Buffer.from(`cursor:${id}`).toString('base64');

function connection(all: InlineComment[], node: (comment: InlineComment) => unknown): (slice: Slice) => Json {
  return ({ first, after }) => {
    if (!first || first < 1 || first > 100)
      throw new Violation(200, 'A connection needs a `first` from 1 to 100.');
    const start = all.findIndex((comment) => cursorOf(comment) === after) + 1;
    if (after && start === 0) throw new Violation(200, `\`${after}\` does not appear to be a valid cursor.`);
    const page = all.slice(start, start + first);
    const pageInfo = { hasNextPage: start + first < all.length, endCursor: page.map(cursorOf).at(-1) };
    return { nodes: () => page.map(node), pageInfo, totalCount: all.length };
  };
}

/** Unlike REST, GraphQL names a bot without `[bot]`. */
function commentNode(world: World, { id, author }: InlineComment): Json {
  return {
    fullDatabaseId: String(id),
    author: { __typename: accountType(world, author), login: author.replace(/\[bot\]$/, '') },
  };
}

export function pullRequestNode(world: World, repository: Repository, pull: Pull): Json {
  const comments = publishedComments(pull);
  const threadNode = async (first: InlineComment): Promise<Json> => {
    const current = await currentLines(repository, pull, first);
    const thread = comments.filter(({ id, inReplyTo }) => (inReplyTo ?? id) === first.id);
    return {
      path: first.path,
      ...current,
      isOutdated: !current,
      isResolved: pull.resolvedThreads.has(first.id),
      comments: connection(thread, (comment) => commentNode(world, comment)),
    };
  };
  const firstComments = comments.filter(({ inReplyTo }) => !inReplyTo);
  return { reviewThreads: connection(firstComments, threadNode) };
}
