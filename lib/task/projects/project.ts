import { posix } from 'node:path';
import { shellWord } from '../../domain/messages/text/format.ts';
import type { Description, Ecosystem } from './ecosystem.ts';

/** A folder that one ecosystem's tools set up and check. A workspace with all its members is one. */
export interface Project extends Description {
  ecosystem: Ecosystem;
  /** From the repository's root, which is ''. */
  folder: string;
}

/** Such as `node`, or `node in frontend`. No two projects of a tree have the same. */
export function nameOf({ ecosystem, folder }: Project): string {
  return folder ? `${ecosystem.id} in ${folder}` : ecosystem.id;
}

/** A shell line for a folder, as it is typed at the root. */
export function inFolder(folder: string, line: string): string {
  return folder ? `cd ${shellWord(folder.replace(/^-/, './-'))} && ${line}` : line;
}

/** The folder that a line enters first, if a project is there. So a repository's own lines get that project's tools too. */
export function folderOf(line: string, projects: Project[]): string {
  return projects.find(({ folder }) => folder && line.startsWith(inFolder(folder, '')))?.folder ?? '';
}

export function hasTests({ checks }: Description): boolean {
  return checks.some(({ kind }) => kind === 'test');
}

/** Gitignore patterns, from the repository's root. */
export function artifactsOf({ ecosystem, folder }: Project): string[] {
  const escaped = folder.replace(/[\\*?[\]]/g, '\\$&');
  return ecosystem.artifacts.map((pattern) =>
    pattern.startsWith('/') ? posix.join('/', escaped, pattern) : pattern,
  );
}
