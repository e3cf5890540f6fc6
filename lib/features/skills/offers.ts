import { z } from 'zod';
import { ACTIONS } from '../../domain/outcome/proposal.ts';
import type { ControlBranch } from '../../task/archive/amend.ts';
import { parseJsonObject } from '../../util/json.ts';

const MARKER = /<!-- lathe:skills:([\w-]+) -->/g;

/** Enough of a change to know it again. `text` is the start of what it adds and removes. */
export const Gist = z.object({
  action: z.enum(ACTIONS),
  name: z.string(),
  description: z.string(),
  text: z.string(),
});
export type Gist = z.infer<typeof Gist>;

/** `by` names the proposer, so that it finds its own offer after a crash. */
export const Offered = z.object({ by: z.string(), gists: z.array(Gist) });
export type Offered = z.infer<typeof Offered>;

export interface Pull {
  number: number;
  url: string;
}

/** A set of changes that was put before people. */
export interface Offer extends Offered {
  state: 'open' | 'merged' | 'declined';
  branch: string;
  commit: string;
  pull?: Pull;
}

/** One layer's control branch, and the way in which changes to it are offered. */
export interface SkillRepository extends ControlBranch {
  offers(): Promise<Offer[]>;
  /** For a branch that has been pushed. Undefined where there are no pull requests. */
  offer(
    offer: Offered & { branch: string; commit: string; title: string; body: string },
  ): Promise<Pull | undefined>;
}

/** Kept in the pull request, so that GitHub alone knows what was declined. */
export function markerOf(offered: Offered): string {
  return `<!-- lathe:skills:${Buffer.from(JSON.stringify(offered)).toString('base64url')} -->`;
}

/** The last one, since quoted evidence can hold another. */
export function offeredIn(body: string): Offered | undefined {
  const [, encoded = ''] = [...body.matchAll(MARKER)].at(-1) ?? [];
  return Offered.safeParse(parseJsonObject(Buffer.from(encoded, 'base64url').toString())).data;
}
