/** The limit of commitlint's conventional config, for a subject and for any other line. */
export const LONGEST_LINE = 100;

const USUAL_TYPES = 'build chore ci docs feat fix perf refactor revert style test'.split(' ');
const PREFIX = /^([a-z]+)((?:\([^()]+\))?!?) ?: +/i;
/** Captures the list in `'type-enum': [2, 'always', ['feat', 'deps']]`. */
const TYPE_ENUM = /type-enum['"]?:\s*\[[^[\]]*\[([^[\]]*)/;

/** How a repository writes the subjects of its commits. */
export interface CommitStyle {
  /** The types of Conventional Commits that it takes, or none if it does not follow that. */
  types: string[];
  isCapitalised: boolean;
  /** Its scopes that name a package, as in `fix(@acme/core): …`. Any other such name could be a team's. */
  packageScopes: string[];
}

export const PLAIN_STYLE: CommitStyle = { types: [], isCapitalised: true, packageScopes: [] };

/**
 * `lintConfig` is the text of the files that could configure commitlint. Its conventional rules win over the history,
 * in which squash merges leave titles that nothing has linted.
 */
export function styleOf(subjects: string[], lintConfig = ''): CommitStyle {
  const isLinted = /@commitlint\/config-(?:conventional|angular)/.test(lintConfig);
  const enforces = (rule: string): boolean => isLinted && !lintConfig.includes(rule);
  const parsed = subjects.map(partsOf);
  const usual = parsed.filter(({ type }) => USUAL_TYPES.includes(type));
  const isHabit = usual.length > 0 && 2 * usual.length >= subjects.length;
  if (!isLinted && !isHabit) return { ...PLAIN_STYLE, isCapitalised: !mostStartWith(/^\p{Ll}/u, parsed) };
  // Before a project took up the convention, `parser:` named a place and no type.
  const own = isHabit && !enforces('type-enum') ? parsed.map(({ type }) => type).filter(Boolean) : [];
  const listed = TYPE_ENUM.exec(lintConfig)?.[1]?.match(/[a-z]+(?=['"])/g) ?? [];
  return {
    types: [...new Set([...USUAL_TYPES, ...own, ...listed])],
    isCapitalised: !enforces('subject-case') && mostStartWith(/^\p{Lu}/u, usual),
    packageScopes: usual.flatMap(({ scope }) => /^\((@[\w.-]+\/[\w.-]+)\)/.exec(scope)?.[1] ?? []),
  };
}

export function isConventional({ types }: CommitStyle): boolean {
  return types.length > 0;
}

/** A subject as a conventional history wants it, with `type` if it has none. Other histories take it as it is. */
export function inStyle(subject: string, style: CommitStyle, type: string): string {
  if (!isConventional(style)) return subject;
  const given = partsOf(subject);
  const [prefix, text] = style.types.includes(given.type)
    ? [given.type + given.scope, given.text]
    : [type, subject];
  const words = text.replace(/(?<=[^ .])[ .]+$/, '');
  // A history that has capitals there seldom insists on them.
  return `${prefix}: ${style.isCapitalised ? words : cased(words, style)}`;
}

/** Only a plain word changes its case: `getUser`, `API` and `a.ts` are names. */
export function cased(text: string, style: CommitStyle): string {
  const [word = ''] = text.split(' ', 1);
  const isPlain = /^\p{L}[\p{Ll}'’-]*,?$/u.test(word);
  const initial = text.charAt(0);
  if (isPlain) return (style.isCapitalised ? initial.toUpperCase() : initial.toLowerCase()) + text.slice(1);
  // commitlint refuses a capital there, unless it is quoted.
  const needsQuotes = isConventional(style) && !style.isCapitalised && /^[\p{Lu}\p{Lt}]/u.test(word);
  return needsQuotes ? `\`${word.replaceAll('`', '')}\`${text.slice(word.length)}` : text;
}

function partsOf(subject: string): { type: string; scope: string; text: string } {
  const [prefix = '', type = '', scope = ''] = PREFIX.exec(subject) ?? [];
  return { type: type.toLowerCase(), scope, text: subject.slice(prefix.length) };
}

function mostStartWith(initial: RegExp, subjects: { text: string }[]): boolean {
  return 2 * subjects.filter(({ text }) => initial.test(text)).length > subjects.length;
}
