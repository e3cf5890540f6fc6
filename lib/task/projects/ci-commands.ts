import { posix } from 'node:path';
import { type Manifests, wordsOf } from './manifests.ts';

export const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const OTHER_CI = /^(\.gitlab-ci\.yml|\.circleci\/config\.yml|\.travis\.yml|\.pre-commit-config\.yaml)$/;
const ON_CHANGES = /\b(pull_request|push|merge_group|workflow_call)\b/;
const TITLE = /^[ \t]*(- )?name:.*/gm;

const nearRoot = (name: string): RegExp => new RegExp(`^([^/]+/){0,2}(${name})$`);

const SCRIPT = nearRoot(
  String.raw`(scripts?|hack|\.?ci)/(lint|check|format|test|verify|ci|prestart|migrate)[\w-]*(\.sh)?`,
);
const RECIPES = nearRoot(String.raw`GNUmakefile|[Mm]akefile|\.?[Jj]ustfile`);
const TOX = nearRoot(String.raw`tox\.(ini|toml)`);
const NOX = nearRoot(String.raw`noxfile\.py`);
const PYPROJECT = nearRoot(String.raw`pyproject\.toml`);
const TASK_TABLE = /^\[+tool\.(tox|poe|taskipy|pdm\.scripts|hatch\.envs\.[\w-]+\.scripts)\b/;

/** The files that `ciCommandsOf` needs. */
export const CI_FILES: RegExp[] = [WORKFLOW, OTHER_CI, SCRIPT, RECIPES, TOX, NOX, PYPROJECT];

/** The CI files that run on a change, and pre-commit's hooks. With their texts. */
export function ciFilesOf({ texts }: Manifests): [path: string, text: string][] {
  return [...texts].filter(([path, text]) =>
    WORKFLOW.test(path) ? ON_CHANGES.test(text) : OTHER_CI.test(path),
  );
}

/**
 * The text of those files, and of the scripts and tasks that they call. With a folder, only of those that name it.
 * It is for finding which programs run, so it has no comments, titles, quotes or commas, and single spaces.
 */
export function ciCommandsOf(manifests: Manifests, folder = ''): string {
  const textsOf = (pattern: RegExp, isUsed = (_path: string): boolean => true): string[] =>
    [...manifests.texts].flatMap(([path, text]) => (pattern.test(path) && isUsed(path) ? plain(text) : []));

  const found = ciFilesOf(manifests).map(([, text]) => plain(text.replace(TITLE, '')));
  const calls = (pattern: RegExp): string[] => found.flatMap((text) => text.match(pattern) ?? []);

  const targets = calls(/\b(make|just) .*/g).flatMap(wordsOf);
  found.push(...textsOf(RECIPES).map((text) => recipesOf(targets, text)));
  const scripts = new Set(calls(/\S+/g).map((word) => posix.basename(word)));
  found.push(...textsOf(SCRIPT, (path) => scripts.has(posix.basename(path))));
  if (calls(/\btox\b/g).length > 0) found.push(...textsOf(TOX));
  if (calls(/\bnox\b/g).length > 0) found.push(...textsOf(NOX));
  if (calls(/\b(tox|poe|task|(pdm|hatch) run)\b/g).length > 0) found.push(...textsOf(PYPROJECT).map(tasksOf));
  return found.filter((text) => text.includes(folder)).join('\n');
}

/** The words that CI passes to a program, in all its calls. */
export function argumentsIn(ci: string, program: RegExp): string[] {
  return ci.split(/[\n;&|]/).flatMap((command) => {
    const words = command.trim().split(' ');
    const at = words.findIndex((word) => program.test(word));
    return at < 0 ? [] : words.slice(at + 1);
  });
}

function plain(text: string): string {
  return text.replace(/(^|[ \t])#.*/gm, '').replace(/(\\\r?\n|[ \t\r"',])+/g, ' ');
}

/** Those of the targets, and of all that they name. */
function recipesOf(targets: string[], text: string): string {
  const rules = text.split(/\n(?=\S)/);
  const recipes = new Map(rules.map((rule) => [/^@?([\w./-]+)(?=[ :])/.exec(rule)?.[1], rule]));
  const reached = new Set(targets);
  for (const target of reached) for (const word of wordsOf(recipes.get(target) ?? '')) reached.add(word);
  return [...reached].flatMap((target) => recipes.get(target) ?? []).join('\n');
}

/** The tables of a pyproject.toml that hold commands. */
function tasksOf(text: string): string {
  return text
    .split(/^(?=\[)/m)
    .filter((table) => TASK_TABLE.test(table))
    .join('');
}
