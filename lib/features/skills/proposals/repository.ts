import { z } from 'zod';
import { ACTIONS, type Reflection } from '../../../domain/outcome/proposal.ts';
import type { ControlBranch } from '../../../task/archive/amend.ts';
import { parseJsonObject } from '../../../util/json.ts';

const MARKER = /<!-- lathe:skills:([\w-]+) -->/g;

/** Enough of a change to recognise it if it is proposed again. `text` is the start of what it adds and removes. */
export const ChangeSummary = z.object({
  action: z.enum(ACTIONS),
  name: z.string(),
  description: z.string(),
  text: z.string(),
});
export type ChangeSummary = z.infer<typeof ChangeSummary>;

/** What is stored of a submission: `by` lets the proposer find it after a crash, and `gists` sum up its changes. */
export const Marker = z.object({ by: z.string(), gists: z.array(ChangeSummary) });
export type Marker = z.infer<typeof Marker>;

/** A set of changes that was submitted for review, as a pull request or a local branch. */
export interface Submission extends Marker {
  state: 'open' | 'merged' | 'declined';
  branch: string;
  commit: string;
  pull?: Reflection['pull'];
}

/** One layer's control branch, and the way in which changes to it are submitted. */
export interface SkillRepository extends ControlBranch {
  /** Whether the policy wants each commit signed off. */
  signsOff: boolean;
  submissions(): Promise<Submission[]>;
  /** For a branch that has been pushed. Undefined where there are no pull requests. */
  submit(
    submission: Marker & { branch: string; commit: string; title: string; body: string },
  ): Promise<Submission['pull']>;
}

/** Kept in the pull request, so that GitHub alone knows what was declined. */
export function markerOf(marker: Marker): string {
  return `<!-- lathe:skills:${Buffer.from(JSON.stringify(marker)).toString('base64url')} -->`;
}

/** The last one, since quoted evidence can hold another. */
export function markerIn(body: string): Marker | undefined {
  const [, encoded = ''] = [...body.matchAll(MARKER)].at(-1) ?? [];
  return Marker.safeParse(parseJsonObject(Buffer.from(encoded, 'base64url').toString())).data;
}
