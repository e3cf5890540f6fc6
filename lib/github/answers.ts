import { z } from 'zod';
import type { PullRequest, Role } from './github.ts';

export const Identified = z.object({ id: z.int() });

export const Ref = z.object({ object: z.object({ sha: z.string() }) });

export const Comments = z.array(
  z.object({ id: z.int(), body: z.string().nullish(), user: Identified.nullable() }),
);

export const CheckRuns = z.array(
  z.object({ id: z.int(), external_id: z.string().nullable(), status: z.string() }),
);

export const Pull = z
  .object({
    number: z.int(),
    title: z.string(),
    body: z.string().nullable(),
    html_url: z.string(),
    state: z.string(),
    head: z.object({ sha: z.string(), ref: z.string(), repo: Identified.nullable() }),
    base: z.object({
      ref: z.string(),
      repo: z.object({ id: z.int(), html_url: z.string(), clone_url: z.string(), private: z.boolean() }),
    }),
  })
  .transform(
    ({ head, base, ...pull }): PullRequest => ({
      number: pull.number,
      title: pull.title,
      body: pull.body ?? '',
      htmlUrl: pull.html_url,
      isOpen: pull.state === 'open',
      headSha: head.sha,
      headBranch: head.ref,
      baseBranch: base.ref,
      isFork: head.repo?.id !== base.repo.id,
      repository: {
        htmlUrl: base.repo.html_url,
        cloneUrl: base.repo.clone_url,
        isPrivate: base.repo.private,
      },
    }),
  );

/** `permission` shows a maintainer as `write`, and `role_name` may be any name that an organisation chose. */
export const Permission = z
  .object({
    permission: z.string(),
    role_name: z.string().optional(),
    user: z.object({ permissions: z.object({ maintain: z.boolean().optional() }).optional() }).nullish(),
  })
  .transform(({ permission, role_name, user }): Role => {
    if (permission === 'admin') return 'admin';
    if (permission !== 'write') return 'none';
    return role_name === 'maintain' || user?.permissions?.maintain ? 'maintain' : 'write';
  });
