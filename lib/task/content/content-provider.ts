import { ContentCache } from '../../infra/content/cache.ts';
import type { LfsObject } from '../../infra/content/pointer.ts';
import type { ContentSource } from '../../infra/content/source.ts';
import { blobIdsOf } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import { sizesOf } from '../../infra/git/objects.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import { pathText } from '../../infra/git/paths.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { removeFolder } from '../../util/files.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import type { Settings } from '../../util/settings/settings.ts';
import {
  type Content,
  gitDirOf,
  NO_CONTENT,
  type Provided,
  type TreeFacts,
  type Version,
} from './content.ts';
import { Fetcher, type Patience } from './fetcher.ts';
import { fillIn } from './fill-in.ts';
import { addLfsObjects } from './lfs-objects.ts';
import { urlOf, type Walk, withSubmodules } from './submodules.ts';
import { isSubmodule, readTreeFacts } from './tree-facts.ts';

const DEADLINE_MS = 10 * 60_000;
/** The cache has room for the content of this many checkouts. */
const CACHED_CHECKOUTS = 2;
const READ_BYTES = 100 * 1024 * 1024;
/** In the cache, for the repository's own Git LFS objects. */
const OWN = 'own';

interface Home {
  /** Has the cache and the default branch. */
  mirror: Mirror;
  trunk: { sha: string; branch: string };
  source: ContentSource;
  limits: Settings['content'];
}

/** A checkout whose content is wanted. `mirror` has its commits. */
export interface Wanted {
  mirror: GitDir;
  commit: string;
  /** The base branch, whose content is there for a merge. */
  base?: { sha: string };
  /** True for a path that stays out. */
  hides?(path: string): boolean;
}

/** Gets the submodules and the Git LFS content of one repository's commits, for one run. It runs none of their code. */
export class ContentProvider {
  readonly source: ContentSource;
  readonly #home: Home;
  readonly #cache: ContentCache;
  readonly #fetcher: Fetcher;
  readonly #locks = new KeyedMutex();
  /** By commit. */
  readonly #submodules = new Map<string, TreeFacts & { bytes: number }>();
  readonly #roots = new Map<string, TreeFacts>();

  constructor(home: Home) {
    this.source = home.source;
    this.#home = home;
    this.#cache = new ContentCache(home.mirror);
    this.#fetcher = new Fetcher(home.source, this.#cache, home.mirror.searchPath);
  }

  /** Fetches what the cache lacks. */
  async of(wanted: Wanted, signal: AbortSignal): Promise<Content> {
    const root = await this.#rootAt(wanted.mirror, wanted.commit);
    if (!root.usesLfs && !root.entries.some(isSubmodule)) return NO_CONTENT;
    // The baseline and the agent want the same at the same time.
    return this.#locks.take('', signal, () =>
      this.#gather(root, wanted, { stop: signal, timeUp: AbortSignal.timeout(DEADLINE_MS) }),
    );
  }

  /** Into a checkout that no command has touched. */
  async fill(sandbox: Sandbox, content: Content, signal: AbortSignal): Promise<void> {
    if (content.repositories.length === 0) return;
    await fillIn(sandbox, content, { cache: this.#cache, signal });
    const { submoduleBytes, lfsBytes } = this.#home.limits;
    await this.#cache.trim(CACHED_CHECKOUTS * (submoduleBytes + lfsBytes));
  }

  /** The content of the repository's own Git LFS objects: the smallest first, and without any that cannot be had. */
  async read(objects: LfsObject[], signal: AbortSignal): Promise<Buffer[]> {
    const tooLarge = overflow(objects, ({ size }) => size, Math.min(this.#home.limits.lfsBytes, READ_BYTES));
    const fitting = objects.filter((object) => !tooLarge.has(object));
    // An agent's work is saved after a cancel too, so that only ends the downloads.
    const timeUp = AbortSignal.any([signal, AbortSignal.timeout(DEADLINE_MS)]);
    const patience = { stop: new AbortController().signal, timeUp };
    const files = await this.#fetcher.objects({ key: OWN, lfs: this.source.lfs }, fitting, patience);
    return Promise.all(
      [...files.values()].flatMap((file) => (typeof file === 'string' ? this.#cache.read(file) : [])),
    );
  }

  async #gather(
    root: Version,
    { mirror, base, hides = () => false }: Wanted,
    patience: Patience,
  ): Promise<Content> {
    const walk = { ...this.#walk(patience), hides };
    const { versions, missing } = await withSubmodules(root, walk);
    const ofBase = base ? (await withSubmodules(await this.#rootAt(mirror, base.sha), walk)).versions : [];
    const repositories = versions.map(
      (version): Provided => ({
        ...version,
        onBase: ofBase.find(
          (other) =>
            gitDirOf(other) === gitDirOf(version) &&
            other.url === version.url &&
            other.commit !== version.commit,
        ),
        objects: new Map(),
        hides: hiderOf(version, hides),
      }),
    );
    const supply = { fetcher: this.#fetcher, patience, unpublished: new ContentCache(mirror) };
    const pointers = await addLfsObjects(repositories, { ...supply, maxBytes: this.#home.limits.lfsBytes });
    return { repositories, missing: [...missing, ...pointers] };
  }

  #walk(patience: Patience): Walk {
    const { mirror, trunk, source, limits } = this.#home;
    const walk: Walk = {
      ...{ source, patience, fetcher: this.#fetcher, maxBytes: limits.submoduleBytes },
      hides: () => false,
      read: (folder, commit) => this.#readSubmodule({ path: folder, searchPath: mirror.searchPath }, commit),
      isTrusted: async (url, isNested) => {
        await mirror.obtain(trunk.sha, `refs/heads/${trunk.branch}`);
        const root = await this.#rootAt(mirror, trunk.sha);
        const names = (holder: Version): boolean =>
          holder.declarations.some((each) => urlOf(each, holder, source) === url);
        if (names(root) || !isNested) return names(root);
        return (await withSubmodules(root, { ...walk, isTrusted: async () => true })).versions.some(names);
      },
    };
    return walk;
  }

  async #rootAt(mirror: GitDir, commit: string): Promise<Version> {
    const facts = this.#roots.get(commit) ?? (await readTreeFacts(mirror, commit));
    this.#roots.set(commit, facts);
    const { url, lfs } = this.source;
    return { ...facts, prefix: '', names: [], url, commit, key: OWN, lfs };
  }

  async #readSubmodule(dir: GitDir, commit: string): Promise<TreeFacts & { bytes: number }> {
    const known = this.#submodules.get(commit);
    if (known) return known;
    const facts = await readTreeFacts(dir, commit).catch(async (error: unknown) => {
      // It may be damaged, and the next try fetches it anew.
      await removeFolder(dir.path);
      throw error;
    });
    const ids = blobIdsOf(facts.entries.map((after) => ({ after })));
    const sizes = await sizesOf(dir, ids);
    const read = { ...facts, bytes: ids.reduce((sum, id) => sum + (sizes.get(id) ?? 0), 0) };
    this.#submodules.set(commit, read);
    return read;
  }
}

/** The checkout's own files have been filtered already, and some put back. */
function hiderOf({ prefix, entries }: Version, hides: (path: string) => boolean): Provided['hides'] {
  const present = new Set(prefix ? [] : entries.map(({ path }) => path));
  return (entry) =>
    !present.has(entry.path) && hides(`${prefix}${pathText(entry.path)}${isSubmodule(entry) ? '/' : ''}`);
}
