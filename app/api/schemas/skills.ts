import { z } from 'zod';

/** Agent Skills declare no typed inputs, outputs or events, so those fields are always empty. */
const About = z.object({
  name: z.string(),
  description: z.string(),
  permissions: z.array(z.string()).describe('Its `allowed-tools`'),
  produces_events: z.literal(false),
});

export const SkillBrief = About.extend({ input_count: z.literal(0), output_count: z.literal(0) }).meta({
  id: 'SkillBrief',
});
export type SkillBrief = z.infer<typeof SkillBrief>;

export const Skill = About.extend({
  inputs: z.array(z.never()),
  outputs: z.array(z.never()),
  manifest: z.string().describe('Its `SKILL.md`'),
  files: z.array(z.string()),
}).meta({ id: 'Skill' });
export type Skill = z.infer<typeof Skill>;
