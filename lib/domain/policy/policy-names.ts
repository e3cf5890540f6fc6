import { findLookalike, IF_MEANT } from './lookalikes.ts';

export const ISSUE_BRANCHES = 'lathe-issue';
export const TASK_BRANCHES = 'lathe-task';
export const HARNESS_BRANCHES = 'lathe-harness';
export const SKILL_BRANCHES = 'lathe-skill';
/** One for the repository, so that asking again adds to the open pull request. */
export const SETUP_BRANCH: string = `${TASK_BRANCHES}/setup`;

/** Whether it has the name of a branch that Lathe makes for a task. */
export function isOwnBranch(branch: string): boolean {
  return [ISSUE_BRANCHES, TASK_BRANCHES, HARNESS_BRANCHES].some((folder) => branch.startsWith(`${folder}/`));
}

/** Each `**` multiplies the time that a match can take by the depth of the path. */
export const SLOW_PATTERN: [RegExp, string] = [
  /^(?:(?:[^*]|\*(?!\*))*\*\*){4}/,
  'has ** more than three times, which is too slow to match.',
];

/** Gitignore syntax takes all of these without a word, and then matches nothing that was meant. */
const PATTERN_MISTAKES: [RegExp, string][] = [
  [/^!?\/?$/, 'names no path. Write ** to protect everything.'],
  [/[{}]/, 'has braces, which gitignore syntax does not expand. List each path by itself.'],
  [/[,;]/, `has a comma or semicolon. List each path by itself. ${IF_MEANT}`],
  [/[\s\p{Cc}]/u, `has a space or line break. ${IF_MEANT}`],
  [/["'`]/, `has a stray quote. ${IF_MEANT}`],
  [/\\(?![[\]#!])/, 'has a backslash. Separate folders with /.'],
  [/(^!?|\/)\.\.?(\/|$)|\/\//, 'has ./, ../ or // in it. Write the path from the root, as in /src/keys/.'],
  [/^#/, 'starts with #, which makes it a comment. Write \\# for a name that starts so.'],
  [/^\^|\$$/, `looks like a regular expression. Use gitignore syntax, as in *.pem. ${IF_MEANT}`],
  [
    /(?<!\\)\[[^\]]*$|(^|\/)\[+[^\]/]*\]+(\/|$)/,
    'has brackets, which stand for one character. For a name with brackets, write \\[ and \\].',
  ],
];

export function pathPatternProblem(pattern: string): string | undefined {
  const lookalike = findLookalike(pattern);
  if (lookalike) return `has ${lookalike.name}. ${lookalike.fix}. ${IF_MEANT}`;
  return [...PATTERN_MISTAKES, SLOW_PATTERN].find(([mistake]) => mistake.test(pattern))?.[1];
}

/** The rules of `git check-ref-format --branch`. */
const REFUSED_BY_GIT = /^$|^-|^(@|HEAD)$|[\p{Cc} ~^:?*[\\]|\.\.|@\{|(^|\/)[./]|\.lock(\/|$)|[./]$/u;

export function isBranchName(name: string): boolean {
  return !REFUSED_BY_GIT.test(name);
}

export function archiveBranchProblem(branch: string): string | undefined {
  if (!isBranchName(branch)) return 'is not a branch name that git accepts.';
  if (branch.startsWith('refs/')) return 'must be the name of the branch alone, without refs/heads/.';
  if (branch.startsWith('lathe/'))
    return 'starts with lathe/, which git forbids beside a branch named lathe.';
  const own = [ISSUE_BRANCHES, HARNESS_BRANCHES].find((folder) => folder === branch.split('/')[0]);
  return own && `clashes with Lathe’s ${own}/<n> branches.`;
}

export function labelProblem(label: string): string | undefined {
  if (label !== label.trim()) return 'starts or ends with a space. Delete it.';
  return /\p{Cc}/u.test(label) ? 'has a line break or a tab. Delete it.' : undefined;
}
