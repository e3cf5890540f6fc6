import { aboutSkill, isOwn, type ShelvedSkill, splitManifest } from '../harness/skills.ts';
import { cut } from '../messages/markdown.ts';
import type { KeptProposal, Proposal } from '../outcome/proposal.ts';
import { citedPaths } from './citations.ts';
import { formatFaults, SKILL_NAME, sizeFault } from './format.ts';
import type { Gist, Offer } from './offers.ts';
import { safetyFaults } from './safety.ts';
import { areAlike, squeezed } from './similarity.ts';

const EVIDENCE_BYTES = { least: 20, most: 1000 };
const GIST_BYTES = 2000;

const FIELDS: Record<Proposal['action'], (keyof Proposal)[]> = {
  create: ['body'],
  update: ['body'],
  patch: ['old_string'],
  merge: ['body', 'absorbs'],
  archive: [],
};

export interface Facts {
  /** Of the layer that the set is for. */
  library: ShelvedSkill[];
  /** Of the other layer, which the same agent is given too. */
  beside: ShelvedSkill[];
  offers: Offer[];
  /** By id. Absent for the curator, whose evidence is the skills themselves. */
  episodes?: Map<string, string>;
  /** Why a skill may not say this, if it may not. */
  faultOfPath(path: string): string | undefined;
  /** What a global skill must not name. */
  ownName?: string;
}

/** A proposal, with what it comes to. */
export interface Change extends Proposal {
  /** The SKILL.md that results. Absent for `archive`. */
  manifest?: string;
  gist: Gist;
}

/** Each fault starts with the name of its check. */
export function judge(set: KeptProposal[], facts: Facts): { change: Change; faults: string[] }[] {
  const changes = set.map((proposal) => changeOf(proposal, facts.library));
  return changes.map((change, index) => {
    const others = changes.filter((other) => other !== change);
    const basic = [
      ...(set[index]?.hadSecret ? ['secret: it holds one'] : []),
      ...shapeFaults(change, others, facts),
    ];
    // The other checks would only repeat these, or take long over a text that is too large.
    const faults =
      basic.length > 0
        ? basic
        : [
            ...evidenceFaults(change, facts),
            ...textFaults(change, others, facts),
            ...repeatFaults(change.gist, facts.offers, namesIn(change)),
          ];
    return { change, faults };
  });
}

/** Whether people have this before them, or have said no to it. */
export function repeatFaults(gist: Gist, offers: Offer[], names: string[] = [gist.name]): string[] {
  const isSame = ({ action, name, text }: Gist): boolean =>
    action === 'archive' || gist.action === 'archive'
      ? action === gist.action && name === gist.name
      : (action === 'create' && gist.action === 'create' && name === gist.name) ||
        (areAlike(text, gist.text) && (name === gist.name || action === 'create'));
  return offers.flatMap(({ state, gists, pull, branch }) => {
    const where = pull ? `pull request ${pull.number}` : branch;
    if (state === 'open' && gists.some((each) => names.includes(each.name) || isSame(each)))
      return `duplicate: it waits in ${where}`;
    return state === 'declined' && gists.some(isSame) ? `declined: it was turned down in ${where}` : [];
  });
}

export function namesIn({ name, absorbs }: Proposal): string[] {
  return [name, ...(absorbs ?? [])];
}

function changeOf({ hadSecret: _, ...proposal }: KeptProposal, library: ShelvedSkill[]): Change {
  const { action, name, body, old_string: old, new_string: replacement } = proposal;
  const present = tidied(library.find((skill) => skill.name === name && !skill.isArchived)?.manifest ?? '');
  const parts = old ? present.split(unixLines(old)) : [];
  const patched = parts.length === 2 ? parts.join(unixLines(replacement ?? '')) : undefined;
  const text = action === 'patch' ? patched : action === 'archive' ? undefined : body;
  const manifest = text ? tidied(text) : undefined;
  const isReadable = manifest !== undefined && !sizeFault(manifest);
  const known = new Set(present.split('\n'));
  const added = isReadable
    ? (action === 'create' ? splitManifest(manifest).body : manifest)
        .split('\n')
        .filter((line) => !known.has(line))
    : [];
  const description = cut(aboutSkill(isReadable ? manifest : present).description, 200);
  return {
    ...proposal,
    manifest,
    gist: { action, name, description, text: cut(added.join('\n').trim(), GIST_BYTES) },
  };
}

function shapeFaults(change: Change, others: Change[], { library, beside, episodes }: Facts): string[] {
  const { action, name, manifest, reason } = change;
  const has = (field: keyof Proposal): boolean => Boolean(change[field]?.length);
  if (!namesIn(change).every((each) => SKILL_NAME.test(each)))
    return ['format: a name has up to 64 lowercase letters, digits and single hyphens'];
  const wrong = (['body', 'old_string', 'absorbs'] as const).filter(
    (field) => has(field) !== FIELDS[action].includes(field),
  );
  if (wrong.length > 0)
    return wrong.map((field) => `format: ${action} ${has(field) ? 'takes no' : 'needs'} ${field}`);
  if (!reason.trim()) return ['format: it gives no reason'];
  if (action === 'create' && !episodes) return ['format: the curator creates nothing'];
  const all = [change, ...others].flatMap(namesIn);
  if (namesIn(change).some((each) => all.indexOf(each) !== all.lastIndexOf(each)))
    return ['format: the set names a skill twice'];

  const ownership = namesIn(change).flatMap((each) => {
    // On macOS and Windows, two folders that differ in case are one.
    const found = library
      .filter((skill) => skill.name.toLowerCase() === each)
      .sort((a, b) => Number(a.isArchived) - Number(b.isArchived));
    const [skill] = found;
    const mayBeNew = each === name && (action === 'create' || action === 'merge');
    if (found.some((one) => !one.isArchived && !isOwn(one)))
      return `ownership: ${each} is a person's own skill`;
    if (skill?.isArchived) return `ownership: ${each} is archived, and only a person restores it`;
    if (skill) return action === 'create' ? `duplicate: ${each} exists, so patch it` : [];
    if (beside.some((other) => other.name.toLowerCase() === each && !other.isArchived))
      return `ownership: ${each} is in the other layer`;
    return mayBeNew ? [] : `ownership: there is no skill ${each}`;
  });
  if (ownership.length > 0 || action === 'archive') return ownership;
  if (manifest === undefined) return ['format: old_string must occur exactly once'];
  const tooLarge = sizeFault(manifest);
  return tooLarge ? [tooLarge] : [];
}

function evidenceFaults(change: Change, { episodes, library }: Facts): string[] {
  const quote = squeezed(change.evidence);
  const { least, most } = EVIDENCE_BYTES;
  if (Buffer.byteLength(quote) < least || Buffer.byteLength(quote) > most)
    return [`evidence: it must have ${least} to ${most} bytes`];
  const sources = episodes
    ? [episodes.get(change.run ?? '')]
    : library.filter(({ name }) => namesIn(change).includes(name)).map(({ manifest }) => manifest);
  if (sources[0] === undefined) return ['evidence: it names no run that the reflector was given'];
  if (sources.some((text) => squeezed(text ?? '').includes(quote))) return [];
  return [`evidence: it does not occur in ${episodes ? change.run : 'the skills that it changes'}`];
}

function textFaults(change: Change, others: Change[], facts: Facts): string[] {
  const { name, manifest } = change;
  if (manifest === undefined) return [];
  const { library, beside, ownName } = facts;
  const replaced = [change, ...others].flatMap(namesIn);
  const rivals = [...library.filter((skill) => !replaced.includes(skill.name)), ...beside, ...others];
  const { body } = splitManifest(manifest);
  const twin = rivals.find((rival) => rival.manifest && areAlike(splitManifest(rival.manifest).body, body));
  return [
    ...formatFaults(name, manifest),
    ...safetyFaults(manifest),
    ...citedPaths(manifest).flatMap((path) => facts.faultOfPath(path) ?? []),
    ...(ownName && manifest.toLowerCase().includes(ownName.toLowerCase())
      ? ['global: it names this repository']
      : []),
    ...(twin && change.action !== 'patch' ? [`duplicate: it says what ${twin.name} says`] : []),
    ...(library.some((skill) => skill.name === name && tidied(skill.manifest) === manifest) &&
    change.action !== 'merge'
      ? ['duplicate: it changes nothing']
      : []),
  ];
}

function tidied(text: string): string {
  return `${unixLines(text).trim()}\n`;
}

function unixLines(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}
