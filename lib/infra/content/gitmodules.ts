import { type GitDir, GitError, gitFact } from '../git/git.ts';
import { isOrdinaryFile } from '../git/listing.ts';
import type { TreeEntry } from '../git/trees.ts';

/** What `.gitmodules` says of one submodule. */
export interface Declaration {
  name: string;
  path: string;
  url: string;
  /** `git submodule update` passes it over. */
  isTurnedOff: boolean;
}

export async function declarationsIn(dir: GitDir, entries: TreeEntry[]): Promise<Declaration[]> {
  const sections = new Map<string, Record<string, string>>();
  for (const [key, value] of await readConfig(dir, entries, '.gitmodules')) {
    const [, name, field] = /^submodule\.(.+)\.(path|url|update)$/s.exec(key) ?? [];
    if (name && field) sections.set(name, { ...sections.get(name), [field]: value });
  }
  return [...sections].flatMap(([name, { path, url, update }]) =>
    path && url ? { name, path: path.replace(/^\.\/|\/$/g, ''), url, isTurnedOff: update === 'none' } : [],
  );
}

/** The keys and values of a file at the root that has git's config syntax. One that git cannot read has none. */
export async function readConfig(
  dir: GitDir,
  entries: TreeEntry[],
  name: string,
): Promise<[string, string][]> {
  const entry = entries.find(({ path }) => path === name);
  if (!entry || !isOrdinaryFile(entry)) return [];
  // With `--blob`, git stumbles over a byte order mark.
  const text = await gitFact(dir, ['cat-file', 'blob'], [entry.id]);
  const listing = await gitFact(
    dir,
    ['config', '--file=-', '--no-includes', '--null', '--list'],
    [],
    text,
  ).catch((error: unknown) => {
    if (error instanceof GitError && error.message.includes('bad config line')) return '';
    throw error;
  });
  return Array.from(listing.toString().matchAll(/([^\0\n]+)\n([^\0]*)\0/g), ([, key = '', value = '']) => [
    key,
    value,
  ]);
}

/** A section of git's config, in which the name and the values stay text. */
export function configSection(
  kind: string,
  name: string | undefined,
  values: Record<string, string>,
): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const lines = Object.entries(values).map(([key, value]) => `\t${key} = ${quoted(value)}\n`);
  return `[${name === undefined ? kind : `${kind} ${quoted(name)}`}]\n${lines.join('')}`;
}
