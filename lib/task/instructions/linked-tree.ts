import type { Cause } from '../../domain/outcome/unread-instruction.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { readBlobs, sizesOf } from '../../infra/git/objects.ts';
import { pathText } from '../../infra/git/paths.ts';
import { MODE, type TreeEntry } from '../../infra/git/trees.ts';

/** Both as on Linux. */
const MAX_LINKS = 40;
const MAX_TARGET_BYTES = 4096;
/** A few links to folders of links can stand for millions of files. */
const MAX_PATHS_BEHIND_LINK = 5000;

/** Where a path leads. With neither a file nor a problem, that is a folder. */
export interface Reached {
  /** As it was asked for. */
  path: string;
  /** Without links. */
  real: string;
  /** The links on the way. */
  links: string[];
  file?: TreeEntry;
  problem?: Cause;
}

/** A git tree, as a program sees a checkout of it. */
export class LinkedTree {
  readonly #entries = new Map<string, TreeEntry>();
  /** The names in each folder. */
  readonly #folders = new Map<string, Set<string>>();
  readonly #targets: Map<string | undefined, Buffer | undefined>;

  constructor(entries: TreeEntry[], targets: Map<string | undefined, Buffer | undefined>) {
    this.#targets = targets;
    for (const entry of entries) {
      const path = pathText(entry.path);
      this.#entries.set(path, entry);
      let folder = '';
      for (const name of path.split('/')) {
        this.#folders.set(folder, (this.#folders.get(folder) ?? new Set<string>()).add(name));
        folder = inside(folder, name);
      }
    }
  }

  static async of(dir: GitDir, entries: TreeEntry[]): Promise<LinkedTree> {
    const sizes = await sizesOf(
      dir,
      entries.flatMap(({ mode, id }) => (mode === MODE.link ? id : [])),
    );
    const links = [...sizes].flatMap(([id, size]) => (size < MAX_TARGET_BYTES ? id : []));
    return new LinkedTree(entries, await readBlobs(dir, links));
  }

  follow(path: string): Reached {
    const [done, left, links]: [string[], string[], string[]] = [[], path.split('/'), []];
    const fail = (problem: Cause): Reached => ({ path, real: [...done, ...left].join('/'), links, problem });
    if (/^(\/|~\/)/.test(path)) return fail('outside');
    for (let name = left.shift(); name !== undefined; name = left.shift()) {
      if (name === '..' && done.pop() === undefined) return fail('outside');
      if (name === '' || name === '.' || name === '..') continue;
      done.push(name);
      const here = done.join('/');
      if (this.#folders.has(here)) continue;
      const entry = this.#entries.get(here);
      if (!entry) return fail('missing');
      if (entry.mode === MODE.submodule) return fail('submodule');
      if (entry.mode !== MODE.link)
        return left.length > 0 ? fail('missing') : { path, real: here, links, file: entry };
      const target = this.#targets.get(entry.id)?.toString();
      if (links.push(here) > MAX_LINKS) return fail('loop');
      if (!target) return fail('missing');
      if (target.startsWith('/')) return fail('outside');
      done.pop();
      left.unshift(...target.split('/'));
    }
    return { path, real: done.join('/'), links };
  }

  /** Where a path leads, and if that is a folder, where each path below it does. */
  walk(path: string): Reached[] {
    const all: Reached[] = [];
    const visit = (reached: Reached, above: string[]): void => {
      const isFolder = !reached.file && !reached.problem;
      const isLoop = isFolder && [...above, path].some((each) => isWithin(each, reached.real));
      all.push(isLoop ? { ...reached, problem: 'loop' } : reached);
      for (const name of isFolder && !isLoop ? (this.#folders.get(reached.real) ?? []) : []) {
        if (all.length <= MAX_PATHS_BEHIND_LINK)
          visit(this.follow(inside(reached.path, name)), [...above, reached.real]);
      }
    };
    const start = this.follow(path);
    visit(start, []);
    return all.length > MAX_PATHS_BEHIND_LINK ? [{ ...start, problem: 'too-large' }] : all;
  }
}

export function isWithin(path: string, folder: string): boolean {
  return folder === '' || `${path}/`.startsWith(`${folder}/`);
}

function inside(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}
