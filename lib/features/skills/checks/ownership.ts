import type { Proposal } from '../../../domain/outcome/proposal.ts';
import { isOwn, type StoredSkill } from '../../../task/harness/skills.ts';
import { namesIn } from '../proposals/change.ts';
import type { Snapshot } from '../proposals/submit.ts';

/** The names that are taken, in the layer that the set is for and beside it. */
export interface TakenNames extends Pick<Snapshot, 'library' | 'entries'> {
  /** Of the other layer, which the same agent is given too. */
  otherLayer: StoredSkill[];
}

export function ownershipProblems(
  proposal: Proposal,
  { library, entries, otherLayer }: TakenNames,
): string[] {
  const { action } = proposal;
  const ours = library.filter((skill) => isOwn(skill) && !skill.isArchived).map(({ name }) => name);
  return namesIn(proposal).flatMap((name) => {
    // On macOS and Windows, two folders that differ in case are one.
    const isNamed = (other: string): boolean => other.toLowerCase() === name;
    if (entries.some((entry) => isNamed(entry) && !(entry === name && ours.includes(name))))
      return `ownership: ${name} is a person's own`;
    if (ours.includes(name)) return action === 'create' ? `duplicate: ${name} exists, so patch it` : [];
    if (library.some((skill) => isNamed(skill.name)))
      return `ownership: ${name} is archived, and only a person restores it`;
    if (otherLayer.some((skill) => isNamed(skill.name) && !skill.isArchived))
      return `ownership: ${name} is in the other layer`;
    const mayBeNew = name === proposal.name && (action === 'create' || action === 'merge');
    return mayBeNew ? [] : `ownership: there is no skill ${name}`;
  });
}
