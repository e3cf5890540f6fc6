import type { Lack, MissingContent } from '../../domain/outcome/missing-content.ts';
import type { Declaration } from '../../infra/content/gitmodules.ts';
import type { ContentSource } from '../../infra/content/source.ts';
import { resolveUrl } from '../../infra/content/urls.ts';
import { pathText } from '../../infra/git/paths.ts';
import type { TreeFacts, Version } from './content.ts';
import type { Fetcher, Patience } from './fetcher.ts';
import { hasSafePaths, isSafe } from './safety.ts';
import { isSubmodule } from './tree-facts.ts';

const MOST = { submodules: 300, depth: 8 };

/** What it takes to follow a commit's submodules. */
export interface Walk {
  source: ContentSource;
  fetcher: Fetcher;
  patience: Patience;
  /** For the files of all of them. */
  maxBytes: number;
  hides(path: string): boolean;
  isTrusted(url: string, isNested: boolean): Promise<boolean>;
  read(folder: string, commit: string): Promise<TreeFacts & { bytes: number }>;
}

/** A version with its submodules at any depth, each after the one that holds it. */
export async function withSubmodules(
  root: Version,
  walk: Walk,
): Promise<{ versions: Version[]; missing: MissingContent[] }> {
  const versions = [root];
  const missing: MissingContent[] = [];
  const left = { bytes: walk.maxBytes, tries: MOST.submodules };

  async function open(
    holder: Version,
    declared: Declaration | undefined,
    commit: string,
  ): Promise<Version | Lack> {
    if (!declared) return { because: 'undeclared' };
    if (declared.isTurnedOff) return { because: 'turned-off' };
    if (left.tries-- <= 0 || holder.names.length >= MOST.depth) return { because: 'too-many' };
    if (!isSafe(declared, holder)) return { because: 'unsafe' };
    if (left.bytes <= 0) return { because: 'too-large' };
    const url = urlOf(declared, holder, walk.source);
    const [path, names] = [holder.prefix + declared.path, [...holder.names, declared.name]];
    const link = { url, commit, path, names, isTrusted: () => walk.isTrusted(url, holder !== root) };
    const fetched = await walk.fetcher.commit(link, left.bytes, walk.patience);
    if ('because' in fetched) return fetched;
    const { origin, folder } = fetched;
    const { bytes, ...facts } = await walk.read(folder, commit);
    if (!hasSafePaths(facts.entries)) return { because: 'unsafe' };
    if (bytes > left.bytes) return { because: 'too-large' };
    left.bytes -= bytes;
    return { ...facts, prefix: `${path}/`, names, url, commit, folder, key: origin.key, lfs: origin.lfs };
  }

  // The list grows meanwhile.
  for (const holder of versions) {
    for (const entry of holder.entries.filter(isSubmodule)) {
      const path = pathText(entry.path);
      if (walk.hides(`${holder.prefix}${path}/`)) continue;
      const declared = holder.declarations.findLast((each) => each.path === path);
      const opened = await open(holder, declared, entry.id);
      if ('because' in opened) missing.push({ path: holder.prefix + path, kind: 'submodule', ...opened });
      else versions.push(opened);
    }
  }
  return { versions, missing };
}

export function urlOf({ url }: Declaration, holder: Pick<Version, 'url'>, source: ContentSource): string {
  return source.canonical(resolveUrl(url, holder.url));
}
