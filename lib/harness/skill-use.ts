import { z } from 'zod';
import type { AgentEvent } from '../runners/agent.ts';

const SKILL_FILE = /\.(?:claude|agents)\/skills\/([\w-]+)\/SKILL\.md/g;
const SkillCall = z.object({ skill: z.string().regex(/^[\w-]{1,100}$/) });

/** The skills that a tool call loads. Codex has no tool for that, and reads the file. */
export function skillsLoadedBy(event: AgentEvent): string[] {
  if (event.kind !== 'tool-call') return [];
  const called = event.tool === 'Skill' ? SkillCall.safeParse(event.input).data?.skill : undefined;
  return called
    ? [called]
    : Array.from(JSON.stringify(event.input ?? '').matchAll(SKILL_FILE), ([, name = '']) => name);
}
