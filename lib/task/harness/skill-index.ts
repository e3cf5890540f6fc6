import { cut, oneLine, paragraphs } from '../../domain/messages/text/markdown.ts';
import type { OfferedSkill } from './materialise.ts';

const DESCRIPTION_BYTES = 200;

/** For the brief. Left to find a skill by themselves, agents often do not. */
export function skillIndex(skills: OfferedSkill[]): string | undefined {
  if (skills.length === 0) return undefined;
  const groups = [...new Set(skills.map(({ category }) => category))].sort().map((category) => {
    const lines = skills
      .filter((skill) => skill.category === category)
      .map(
        ({ name, layer, description }) =>
          `- ${name} [${layer}]: ${cut(oneLine(description), DESCRIPTION_BYTES)}`,
      );
    return paragraphs(`### ${cut(oneLine(category), 64)}`, lines.sort().join('\n'));
  });
  return paragraphs(
    '## Skills',
    'Before you start, load each of these that fits the request, and no other. ' +
      'With no tool for that, read `.agents/skills/<name>/SKILL.md`.',
    ...groups,
  );
}
