import { cut } from '../../../domain/messages/text/markdown.ts';
import type { Proposal } from '../../../domain/outcome/proposal.ts';
import { aboutSkill, type StoredSkill, splitManifest } from '../../../task/harness/skills.ts';
import { sizeProblem } from '../checks/format.ts';
import type { ChangeSummary } from './repository.ts';

const SUMMARY_BYTES = { description: 200, text: 2000 };

/** A proposal, with the skill that results from it. */
export interface Change extends Proposal {
  /** The SKILL.md that results. Absent for `archive`, and for a patch that does not apply. */
  manifest?: string;
  summary: ChangeSummary;
}

export function changeOf(proposal: Proposal, library: StoredSkill[]): Change {
  const { action, name } = proposal;
  const present = tidied(library.find((skill) => skill.name === name && !skill.isArchived)?.manifest ?? '');
  const text = textAfter(proposal, present);
  const manifest = text ? tidied(text) : undefined;
  const after = manifest === undefined || sizeProblem(manifest) ? present : manifest;
  const isWhole = action === 'create' || action === 'merge';
  const lines = isWhole
    ? [splitManifest(after).body]
    : [...linesNotIn(present, after), ...linesNotIn(after, present)];
  const description = cut(aboutSkill(after).description, SUMMARY_BYTES.description);
  return {
    ...proposal,
    manifest,
    summary: { action, name, description, text: cut(lines.join('\n').trim(), SUMMARY_BYTES.text) },
  };
}

export function namesIn({ name, absorbs }: Proposal): string[] {
  return [name, ...(absorbs ?? [])];
}

export function tidied(text: string): string {
  return `${unixLines(text).trim()}\n`;
}

function textAfter(
  { action, body, old_string: old, new_string: replacement }: Proposal,
  present: string,
): string | null | undefined {
  if (action !== 'patch') return action === 'archive' ? undefined : body;
  const parts = old ? present.split(unixLines(old)) : [];
  return parts.length === 2 ? parts.join(unixLines(replacement ?? '')) : undefined;
}

function linesNotIn(other: string, text: string): string[] {
  const known = new Set(other.split('\n'));
  return text.split('\n').filter((line) => !known.has(line));
}

function unixLines(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}
