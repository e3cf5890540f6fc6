import { marker } from '../../domain/messages/status.ts';
import type { CommentPlace, OwnComment, RepositoryClient } from '../../infra/github/github.ts';
import { hasStatus, NOT_FOUND, UNPROCESSABLE } from '../../infra/github/http/errors.ts';

type PlacedComment = OwnComment & Pick<CommentPlace, 'inlineThread'>;

/** Makes the one comment under `key` read `body`. A post whose answer was lost is found by its marker. */
export async function putComment(
  client: RepositoryClient,
  place: CommentPlace,
  { key, body }: { key: string; body: string },
): Promise<PlacedComment> {
  const { number, inlineThread } = place;
  const found = await client.findOwnComment(place, marker(key));
  const mended = found && (found.body === body ? found : await client.editComment(place, found.id, body));
  try {
    return { ...(mended ?? (await client.postComment(place, body))), inlineThread };
  } catch (error) {
    if (inlineThread === undefined || !hasStatus(error, NOT_FOUND, UNPROCESSABLE)) throw error;
    // Someone has deleted the thread, or the App has a draft review, during which GitHub takes no other reply.
    return putComment(client, { number }, { key, body });
  }
}
