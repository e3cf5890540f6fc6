import { normalise } from '../../commands/markdown-ranges.ts';
import { proseParser } from '../text/prose.ts';
import { defused, reservedTrailer, withoutMentions } from './defuse.ts';
import { type CommitStyle, cased, inStyle, isConventional } from './style.ts';

const VERBS: Record<string, string> = {
  fix: 'fix mend repair correct handle prevent avoid stop guard resolve restore',
  feat: 'add implement support allow introduce create enable expose let',
  refactor: 'refactor rename extract move simplify split inline merge reuse',
  docs: 'document explain describe clarify',
  chore:
    'address apply bump change check clean convert delete disable drop ensure improve keep make migrate pin ' +
    'reduce remove replace return rewrite set show sort switch tidy update upgrade use write',
};
const TYPE_OF_VERB = new Map(
  Object.entries(VERBS).flatMap(([type, verbs]) => verbs.split(' ').map((verb) => [verb, type])),
);
const TYPE_OF_FILES: [type: string, path: RegExp][] = [
  ['ci', /^\.github\/(workflows|actions)\//],
  ['docs', /^docs?\/|\.(mdx?|rst|adoc)$/i],
  ['test', /(^|\/)(tests?|__tests__|spec)\/|(^|\/)test_|[._](test|spec)\.\w+$/],
];

/** What an issue's form puts before its title. */
const TAGS =
  /^(?:\[[\w\s/-]{1,30}\]:?|(?:bug|feature|enhancement|issue|urgent)(?: report| request)?:|[^\p{L}\p{N}`"'.#@/_([<$-])+/iu;
const FEATURE_TAG = /^\W*(?:feature|enhancement|proposal)\b/i;
const COURTESY =
  /^(?:(?:please|pls|kindly|(?:can|could|would) you),? )+|,? (?:please|pls|thanks|thank you)$/gi;
const PACKAGE_SCOPE = /^\w+\((@[^()]+)\)/;

const parseBlocks = proseParser(['inline']);

/** What Lathe itself knows of a change. */
export interface Occasion {
  instructions: string;
  /** The issue that the change is for. */
  issue?: { number: string; title: string };
  /** It was asked for by failed checks. */
  isForChecks?: boolean;
  /** The changed files, or the first of them. */
  paths: string[];
}

/** For a change that no agent has named: from the request, or else the issue, or else the files. */
export function ownSubject(occasion: Occasion, style: CommitStyle): string {
  const { instructions, issue, isForChecks, paths } = occasion;
  const asked = tidied(firstLineOf(instructions));
  if (asked) return cased(asked, style);
  const title = tidied(issue?.title ?? '');
  // A title names a fault more often than a change, which only the type `fix` makes up for.
  if (title && (isConventional(style) || typeOfVerb(title))) return cased(title, style);
  if (title) return cased(`Resolve "${title}"`, style);
  return cased(`${isForChecks ? 'Fix CI failures in' : 'Update'} ${placeOf(paths)}`, style);
}

/** The conventional type for a subject that has none. */
export function typeFor(subject: string, { issue, paths }: Occasion): string {
  const [byFiles] =
    TYPE_OF_FILES.find(([, kind]) => paths[0] && paths.every((path) => kind.test(path))) ?? [];
  const byIssue = issue && (FEATURE_TAG.test(issue.title) ? 'feat' : 'fix');
  return byFiles ?? typeOfVerb(subject) ?? byIssue ?? 'chore';
}

/** Anyone's words as one line in the repository's style, which does nothing when it is pushed. */
export function subjectLine(text: string, style: CommitStyle, type: string, ownIssue?: string): string {
  // `git rebase --autosquash` would fold such a commit into another.
  const words = normalise(text)
    .replace(/\s+/g, ' ')
    .replace(/^ ?(?:(?:fixup|squash|amend)! )*/, '');
  const line = defused(inStyle(words.trim(), style, type), ownIssue);
  const [prefix = '', scope = ''] = PACKAGE_SCOPE.exec(line) ?? [];
  const kept = style.packageScopes.includes(scope) ? prefix : '';
  return kept + withoutMentions(line.slice(kept.length));
}

/** Cuts between words, and outside of code, where that leaves enough. */
export function shortened(subject: string, length: number): string {
  if (subject.length <= length) return subject;
  const start = subject.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, '');
  const space = start.lastIndexOf(' ');
  const words = space > length / 2 ? start.slice(0, space) : start;
  const isInCode = words.split('`').length % 2 === 0;
  return `${isInCode ? `${words.slice(0, length - 2)}\`` : words}…`;
}

function typeOfVerb(text: string): string | undefined {
  return TYPE_OF_VERB.get(text.split(' ', 1)[0]?.toLowerCase() ?? '');
}

function firstLineOf(markdown: string): string {
  const lines = parseBlocks(markdown)?.flatMap(({ type, content }) =>
    type === 'inline' ? content.split('\n') : [],
  );
  return lines?.find((line) => !reservedTrailer(line)) ?? '';
}

/** The first sentence, without tags, courtesies and shouting. */
function tidied(line: string): string {
  const [sentence = ''] = normalise(line.slice(0, 400))
    .replace(/\s+/g, ' ')
    .replace(TAGS, '')
    .split(/(?<=\p{L}{3}|[`)])[.?!]+ (?=\p{Lu})/u, 1);
  const words = sentence
    .replace(/[ .,:;?!？！。]+$/, '')
    .replace(COURTESY, '')
    .trim();
  return /^[^\p{Ll}]*\p{Lu}{2} \p{Lu}{2}[^\p{Ll}]*$/u.test(words) ? words.toLowerCase() : words;
}

function placeOf(paths: string[]): string {
  const [first, ...others] = paths.map((path) => path.split('/').at(-1));
  if (others.length > 1) return `${first} and other files`;
  return first ? [first, ...others].join(' and ') : 'the branch';
}
