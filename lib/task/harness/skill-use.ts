import { z } from 'zod';
import type { SkillUse } from '../../domain/outcome/skill-use.ts';
import { type AnyRunnerName, specOf } from '../../util/settings/runner-names.ts';
import type { AgentEvent } from '../runners/agent.ts';
import type { OfferedSkill } from './materialise.ts';
import { lifeOf } from './skills.ts';

const IN_SKILL = /\.(?:claude|agents|codex|lathe)\/skills\/([\p{L}\p{N}_.-]+)(\/SKILL\.md)?/gu;
const SkillCall = z.object({ skill: z.string().regex(/^(project:)?[\p{L}\p{N}_.-]{1,100}$/u) });

interface Touch {
  name: string;
  by: 'tool' | 'manifest' | 'other-file';
}

/** The skills whose SKILL.md a tool call gets, in whatever way. */
export function skillsLoadedBy(event: AgentEvent): string[] {
  return touchesOf(event).flatMap(({ name, by }) => (by === 'other-file' ? [] : name));
}

/** What one turn adds to the counters. A runner that shows no tool calls says nothing of use. */
export function usesIn(events: AgentEvent[], offered: OfferedSkill[], runner: AnyRunnerName): SkillUse[] {
  const loading = specOf(runner).skillUse;
  if (loading === 'unseen') return [];
  const touches = events.flatMap(touchesOf);
  return offered.map((skill) => {
    const ways = touches.filter(({ name }) => name === skill.offeredAs).map(({ by }) => by);
    const [loads, views] = [ways.includes(loading), ways.some((by) => by !== loading)];
    const { name, layer } = skill;
    return { name, layer, life: lifeOf(skill), offered: 1, loads: Number(loads), views: Number(views) };
  });
}

/** A skill's name on the control branch. One of the project's own that has such a name is told apart. */
export function storedName(offered: OfferedSkill[], used: string): string {
  const own = offered.find(({ offeredAs }) => offeredAs === used)?.name;
  return own ?? (offered.some(({ name }) => name === used) ? `project:${used}` : used);
}

function touchesOf(event: AgentEvent): Touch[] {
  if (event.kind !== 'tool-call') return [];
  const called = event.tool === 'Skill' ? SkillCall.safeParse(event.input).data?.skill : undefined;
  if (called) return [{ name: called.replace('project:', ''), by: 'tool' }];
  return Array.from(JSON.stringify(event.input ?? '').matchAll(IN_SKILL), ([, name = '', manifest]) => ({
    name,
    by: manifest ? 'manifest' : 'other-file',
  }));
}
