import type { KeptProposal, Proposal } from '../../../domain/outcome/proposal.ts';
import { splitManifest } from '../../../task/harness/skills.ts';
import { type Change, changeOf, namesIn, tidied } from '../proposals/change.ts';
import type { Submission } from '../proposals/repository.ts';
import { formatProblems, SKILL_NAME, sizeProblem } from './format.ts';
import { ownershipProblems, type TakenNames } from './ownership.ts';
import { repeatProblems } from './repeats.ts';
import { safetyProblems } from './safety.ts';
import { areAlike, collapseSpaces } from './similarity.ts';

const EVIDENCE_BYTES = { least: 20, most: 1000 };

const FIELDS: Record<Proposal['action'], (keyof Proposal)[]> = {
  create: ['body'],
  update: ['body'],
  patch: ['old_string'],
  merge: ['body', 'absorbs'],
  archive: [],
};

/** All that the checks know besides the proposals. */
export interface Facts extends TakenNames {
  submissions: Submission[];
  /** By id. Absent for the curator, whose evidence is the skills themselves. */
  episodes?: Map<string, string>;
  /** Checks the paths and names that a skill cites, by the rules of its layer. */
  citationProblems(manifest: string): string[];
}

/** Each problem starts with the name of its check. */
export function judge(set: KeptProposal[], facts: Facts): { change: Change; problems: string[] }[] {
  const changes = set.map((proposal) => changeOf(proposal, facts.library));
  return changes.map((change, index) => {
    const others = changes.filter((other) => other !== change);
    const basic = [
      ...(set[index]?.hadSecret ? ['secret: it holds one'] : []),
      ...shapeProblems(change, others, facts),
    ];
    // The other checks would only repeat these, or take long over a text that is too large.
    if (basic.length > 0) return { change, problems: basic };
    const problems = [...evidenceProblems(change, facts), ...textProblems(change, others, facts)];
    return { change, problems: [...problems, ...repeatProblems(change, facts.submissions)] };
  });
}

function shapeProblems(change: Change, others: Change[], facts: Facts): string[] {
  const { action, manifest, reason } = change;
  const has = (field: keyof Proposal): boolean => Boolean(change[field]?.length);
  if (!namesIn(change).every((each) => SKILL_NAME.test(each)))
    return ['format: a name has up to 64 lowercase letters, digits and single hyphens'];
  const wrong = (['body', 'old_string', 'absorbs'] as const).filter(
    (field) => has(field) !== FIELDS[action].includes(field),
  );
  if (wrong.length > 0)
    return wrong.map((field) => `format: ${action} ${has(field) ? 'takes no' : 'needs'} ${field}`);
  if (!reason.trim()) return ['format: it gives no reason'];
  if (action === 'create' && !facts.episodes) return ['format: the curator creates nothing'];
  const all = [change, ...others].flatMap(namesIn);
  if (namesIn(change).some((each) => all.indexOf(each) !== all.lastIndexOf(each)))
    return ['format: the set names a skill twice'];

  const ownership = ownershipProblems(change, facts);
  if (ownership.length > 0 || action === 'archive') return ownership;
  if (manifest === undefined) return ['format: old_string must occur exactly once'];
  const tooLarge = sizeProblem(manifest);
  return tooLarge ? [tooLarge] : [];
}

function evidenceProblems(change: Change, { episodes, library }: Facts): string[] {
  const quote = collapseSpaces(change.evidence);
  const { least, most } = EVIDENCE_BYTES;
  if (Buffer.byteLength(quote) < least || Buffer.byteLength(quote) > most)
    return [`evidence: it must have ${least} to ${most} bytes`];
  const sources = episodes
    ? [episodes.get(change.run ?? '')]
    : library.filter(({ name }) => namesIn(change).includes(name)).map(({ manifest }) => manifest);
  if (sources[0] === undefined) return ['evidence: it names no run that the reflector was given'];
  if (sources.some((text) => collapseSpaces(text ?? '').includes(quote))) return [];
  return [`evidence: it does not occur in ${episodes ? change.run : 'the skills that it changes'}`];
}

function textProblems(change: Change, others: Change[], facts: Facts): string[] {
  const { action, name, manifest } = change;
  if (manifest === undefined) return [];
  const { library, otherLayer } = facts;
  const replaced = [change, ...others].flatMap(namesIn);
  const existing = [...library.filter((skill) => !replaced.includes(skill.name)), ...otherLayer, ...others];
  const { body, frontMatter } = splitManifest(manifest);
  const twin =
    action !== 'patch' &&
    existing.find((other) => other.manifest && areAlike(splitManifest(other.manifest).body, body));
  const isUnchanged =
    action !== 'merge' && library.some((skill) => skill.name === name && tidied(skill.manifest) === manifest);
  const format = formatProblems(name, manifest);
  return [
    ...format,
    // An escape in YAML shows a person one text, and an agent another.
    ...safetyProblems([manifest, ...(format.length > 0 ? [] : stringsIn(frontMatter))].join('\n\n')),
    ...facts.citationProblems(manifest),
    ...(twin ? [`duplicate: it says what ${twin.name} says`] : []),
    ...(isUnchanged ? ['duplicate: it changes nothing'] : []),
  ];
}

function stringsIn(value: unknown): string[] {
  return typeof value === 'object' && value !== null
    ? Object.entries(value).flat().flatMap(stringsIn)
    : [String(value)];
}
