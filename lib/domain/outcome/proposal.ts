import { z } from 'zod';

export const ACTIONS = ['create', 'update', 'patch', 'merge', 'archive'] as const;
export const MAX_PROPOSALS = 5;

/** A change to one skill, in an agent's words. The promoter judges which fields go together. */
export const Proposal = z.object({
  action: z.enum(ACTIONS),
  name: z.string().describe("The skill's folder: lowercase letters, digits and hyphens."),
  reason: z.string().describe('Why later runs will go better for it.'),
  evidence: z.string().describe('A passage of 20 to 1,000 bytes, copied exactly from one episode.'),
  run: z.string().nullish().describe('The id of the episode that the evidence is from.'),
  body: z.string().nullish().describe('With create, update and merge: the whole SKILL.md.'),
  old_string: z.string().nullish().describe('With patch: text that occurs exactly once in SKILL.md.'),
  new_string: z.string().nullish().describe('With patch: what replaces it.'),
  absorbs: z.array(z.string()).nullish().describe('With merge: the skills that this one replaces.'),
  level: z
    .enum(['project', 'global'])
    .nullish()
    .describe('global only for what holds in every repository, and only if the brief offers that.'),
});
export type Proposal = z.infer<typeof Proposal>;

/** A proposal as it is stored: redacted. */
export const KeptProposal = Proposal.extend({ hadSecret: z.boolean() });
export type KeptProposal = z.infer<typeof KeptProposal>;

/** What came of one set of proposals. It has a branch only if none of them has a problem. */
export const Reflection = z.object({
  proposals: z.array(z.object({ action: z.enum(ACTIONS), name: z.string(), faults: z.array(z.string()) })),
  /** The problems of the set as a whole, under their stored name. */
  faults: z.array(z.string()),
  branch: z.string().optional(),
  /** `notes` name the labels and reviewers that it did not get. */
  pull: z.object({ number: z.number(), url: z.string(), notes: z.array(z.string()).optional() }).optional(),
});
export type Reflection = z.infer<typeof Reflection>;
