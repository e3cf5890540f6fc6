import { z } from 'zod';
import type { Remark, Repository } from '../github.ts';

/** Asks for `body_html` beside `body`. */
export const WITH_HTML = { headers: { accept: 'application/vnd.github.full+json' } };

export const Identified = z.object({ id: z.int() });

export const Named = Identified.extend({ name: z.string(), owner: Identified.extend({ login: z.string() }) });

export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '');

/** A deleted account comes as null, or as the user `ghost`. */
export const Author = z
  .object({ id: z.int(), login: z.string(), type: z.string().optional() })
  .nullable()
  .transform((user) => (user && user.login !== 'ghost' ? user : undefined));

export const Written = z.object({ id: z.int(), user: Author, body: Text, body_html: Text });

export const Comment = Written.extend({
  created_at: z.string().optional(),
  updated_at: z.string(),
  in_reply_to_id: z.int().nullish(),
});
export type Comment = z.infer<typeof Comment>;

export const Repo = z.object({
  id: z.int(),
  html_url: z.string(),
  clone_url: z.string(),
  private: z.boolean(),
  visibility: z.string().optional(),
  default_branch: z.string(),
});

export function toRepository(repo: z.infer<typeof Repo>): Repository {
  return {
    htmlUrl: repo.html_url,
    cloneUrl: repo.clone_url,
    isPrivate: repo.private,
    ...(repo.visibility === 'internal' && { isInternal: true }),
    defaultBranch: repo.default_branch,
  };
}

export function toRemark(
  { id, user, body, body_html, created_at, updated_at }: Comment,
  botUserId: number,
): Remark {
  const otherKind = user?.type === 'Bot' ? 'bot' : 'person';
  const authorKind = user?.id === botUserId ? 'own' : otherKind;
  const remark: Remark = {
    id,
    author: user?.login,
    authorKind,
    body,
    bodyHtml: body_html,
    updatedAt: updated_at,
  };
  return created_at && created_at !== updated_at ? { ...remark, isEdited: true } : remark;
}

/** A reply always points at its thread's first comment. */
export function threadOf(comment: Comment): number {
  return comment.in_reply_to_id ?? comment.id;
}
