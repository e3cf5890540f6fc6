import { posix } from 'node:path';
import { shellWord } from '../../domain/messages/text/format.ts';
import type { Description, Ecosystem } from './ecosystem.ts';
import { isInside } from './manifests.ts';

const CHANGE_OF_FOLDER = /[\s(]*cd +((?:'[^']*'|"[^"]*"|\\.|[^\s'"\\;&])+) *(?:&&|;|\n)/gy;

/** A folder that one ecosystem's tools set up and check. A workspace with all its members is one. */
export interface Project extends Description {
  ecosystem: Ecosystem;
  /** From the repository's root, which is ''. */
  folder: string;
}

/** Such as `node`, or `node in frontend`. No two projects of a tree have the same. */
export function nameOf({ ecosystem, folder }: Pick<Project, 'ecosystem' | 'folder'>): string {
  return folder ? `${ecosystem.id} in ${folder}` : ecosystem.id;
}

/** A shell line for a folder, as it is typed at the root. */
export function inFolder(folder: string, line: string): string {
  return folder ? `cd ${shellWord(folder.replace(/^-/, './-'))} && ${line}` : line;
}

/** The folder of the project that a line starts by entering. So a repository's own lines get that project's tools too. */
export function folderOf(line: string, projects: Project[]): string {
  const entered = `${enteredBy(line)}/`;
  return projects.findLast(({ folder }) => folder && isInside(entered, folder))?.folder ?? '';
}

/** The folder that a line starts by entering, or `.`. */
export function enteredBy(line: string): string {
  return posix.join('.', ...[...line.matchAll(CHANGE_OF_FOLDER)].map(([, word = '']) => unquoted(word)));
}

function unquoted(word: string): string {
  return word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3');
}

export function hasTests({ checks }: Description): boolean {
  return checks.some(({ kind }) => kind === 'test');
}

/** Gitignore patterns, from the repository's root. */
export function artifactsOf({ ecosystem, folder, artifacts = [] }: Project): string[] {
  const escaped = folder.replace(/[\\*?[\]]/g, '\\$&');
  return [...ecosystem.artifacts, ...artifacts].map((pattern) =>
    pattern.startsWith('/') ? posix.join('/', escaped, pattern) : pattern,
  );
}
