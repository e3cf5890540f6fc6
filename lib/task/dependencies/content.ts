import { type GitPath, gitPath } from '../../infra/git/paths.ts';
import type { TreeEntry } from '../../infra/git/trees.ts';
import { type Content, NO_CONTENT } from '../content/content.ts';
import type { Codebase } from './codebase.ts';

export async function contentAt({ content, mirror, signal }: Codebase, commit: string): Promise<Content> {
  return (await content?.of({ mirror, commit }, signal)) ?? NO_CONTENT;
}

/** For a cache's key, so that what ran while content was missing does not serve once it is there. */
export async function contentState(codebase: Codebase, commit: string): Promise<string[][]> {
  const { repositories, missing } = await contentAt(codebase, commit);
  return repositories.length > 0 ? [missing.map(({ path }) => path)] : [];
}

/** With each submodule's files in its place, so that what a setup builds among those is kept. */
export function withSubmoduleFiles(tracked: TreeEntry[], { repositories }: Content): TreeEntry[] {
  const submodules = repositories.slice(1);
  const folders = new Set<string>(submodules.map(({ prefix }) => gitPath(prefix)));
  const inner = submodules.flatMap(({ prefix, entries }) =>
    entries.map((entry) => ({ ...entry, path: (gitPath(prefix) + entry.path) as GitPath })),
  );
  return [...tracked, ...inner].filter(({ path }) => !folders.has(`${path}/`));
}
