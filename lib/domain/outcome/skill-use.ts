import { z } from 'zod';

export const Layer = z.enum(['project', 'global']);
export type Layer = z.infer<typeof Layer>;

/** In how many of an agent's turns a skill was offered, loaded and viewed. */
export const Counts = z.object({ offered: z.number(), loads: z.number(), views: z.number() });
export type Counts = z.infer<typeof Counts>;

export const NO_COUNTS: Counts = { offered: 0, loads: 0, views: 0 };

/** What a run made of one skill. `life` is how often the skill had been archived and restored by then. */
export const SkillUse = Counts.extend({ name: z.string(), layer: Layer, life: z.number() });
export type SkillUse = z.infer<typeof SkillUse>;

export function sumOf(counts: Counts[]): Counts {
  const total = (key: keyof Counts): number => counts.reduce((sum, each) => sum + each[key], 0);
  return { offered: total('offered'), loads: total('loads'), views: total('views') };
}

/** One entry for each skill. */
export function mergeUses(uses: SkillUse[]): SkillUse[] {
  const merged = new Map<string, SkillUse>();
  for (const use of uses) {
    const key = `${use.layer} ${use.life} ${use.name}`;
    merged.set(key, { ...use, ...sumOf([use, merged.get(key) ?? NO_COUNTS]) });
  }
  return [...merged.values()];
}
