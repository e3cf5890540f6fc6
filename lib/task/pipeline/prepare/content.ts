import { missingList } from '../../../domain/messages/result/missing-content.ts';
import { paragraphs } from '../../../domain/messages/text/markdown.ts';
import { type Excerpt, excerpt } from '../../../domain/outcome/excerpt.ts';
import type { MissingContent } from '../../../domain/outcome/missing-content.ts';
import { transferFilter } from '../../../domain/policy/transfer-filter.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import { type Content, NO_CONTENT } from '../../content/content.ts';
import { isOrdinaryWork } from '../modes.ts';
import type { Task, TaskPorts } from '../task.ts';
import type { Prepared } from './prepared.ts';

const NOTES = {
  submodules:
    'Submodules are checked out at their recorded commits, without history. Edits inside one are left out of the patch. ' +
    'After a merge, run `git submodule update --recursive`. To move one, use `git update-index --cacheinfo`.',
  lfs: 'Git LFS files have their content. Edit and add them like any other: Lathe commits pointers, and uploads the content. You need no `git lfs`.',
};

/** The submodules and the Git LFS content of an agent's workspace. */
export async function contentFor(
  { mode, source }: Task,
  { content, mirror, signal }: Pick<TaskPorts, 'content' | 'mirror' | 'signal'>,
  { checkout, latheignore }: Prepared,
): Promise<Content> {
  if (!content || !isOrdinaryWork(mode)) return NO_CONTENT;
  return content.of(
    { mirror, commit: checkout.commit, base: source.base, hides: transferFilter(latheignore) },
    signal,
  );
}

/** For the brief. */
export function contentNotes({ repositories, missing }: Content): string | undefined {
  if (repositories.length === 0) return undefined;
  return paragraphs(
    '## Submodules and Git LFS',
    repositories.length > 1 && NOTES.submodules,
    repositories.some(({ usesLfs }) => usesLfs) && NOTES.lfs,
    missing.length > 0 &&
      `Lathe could not get these, and you cannot either:\n\n${missingList(excerpt(missing))}`,
  );
}

export function missingIn({ missing }: Content, redactor: Redactor): Excerpt<MissingContent> | undefined {
  const { first, total } = excerpt(missing);
  return total > 0
    ? { first: first.map((each) => ({ ...each, path: redactor.redactQuickly(each.path) })), total }
    : undefined;
}

/** What the agent or verification lacked, once each. */
export function missingInEither(
  one: Excerpt<MissingContent> | undefined,
  other: Excerpt<MissingContent> | undefined,
): Excerpt<MissingContent> | undefined {
  if (!one || !other) return one ?? other;
  const more = other.first.filter(({ path }) => !one.first.some((each) => each.path === path));
  return { ...excerpt([...one.first, ...more]), total: Math.max(one.total + more.length, other.total) };
}
