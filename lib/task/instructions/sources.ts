import { posix } from 'node:path';
import type { UnreadInstruction } from '../../domain/outcome/unread-instruction.ts';
import { isProse, type Role } from '../../domain/policy/instruction-paths.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { readBlobs, sizesOf } from '../../infra/git/objects.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import { importsIn } from './imports.ts';
import type { Reached } from './linked-tree.ts';
import { type Decoded, decode, MAX_FILE_BYTES, withPlainLineEnds } from './text.ts';

/** As in Claude Code. */
const MAX_DEPTH = 5;
const MAX_TOTAL_BYTES = 20 * MAX_FILE_BYTES;

export interface Text {
  path: string;
  text: string;
}

/** An instruction file, read. */
export interface Source extends Text {
  /** All that it imports, at any depth, each once. */
  imported: Text[];
  /** Every path that was looked at for those, whether or not it is a file. */
  tried: Reached[];
}

type Follow = (path: string) => Reached;

/** One file and all that it leads to, while that is being read. */
interface Reading {
  file: Reached & Role;
  texts: Text[];
  tried: Reached[];
  /** The real paths of the texts, and of those to come. */
  seen: Set<string>;
  next: Wanted[];
}

/** A file, and how to name a problem in it. */
interface Wanted {
  reached: Reached;
  named: Omit<UnreadInstruction, 'because'>;
}

/** Reads all files one level of imports at a time, so that their number costs no processes. */
export async function readWithImports(
  dir: GitDir,
  files: (Reached & Role)[],
  follow: Follow,
): Promise<{ sources: (Role & Source)[]; problems: UnreadInstruction[] }> {
  const blobs = new BlobTexts(dir);
  const problems = new Map<string, UnreadInstruction>();
  const readings = files.map(
    (file): Reading => ({
      file,
      texts: [],
      tried: [],
      seen: new Set([file.real]),
      next: [{ reached: file, named: { path: file.path } }],
    }),
  );

  function take(reading: Reading, { reached, named }: Wanted, depth: number): Wanted[] {
    const { text, problem }: Decoded = depth > MAX_DEPTH ? { problem: 'too-deep' } : blobs.at(reached);
    if (problem) problems.set(JSON.stringify(named), { ...named, because: problem });
    if (text === undefined) return [];
    const paths = depth === 0 || isProse(reached.path) ? importsIn(text) : [];
    reading.texts.push({ path: posix.normalize(reached.path), text: withPlainLineEnds(text) });
    return paths.flatMap((imports) => {
      const places = placesOf(imports, reached, reading.file).map(follow);
      reading.tried.push(...places);
      const found = meantAmong(places);
      if (!found || reading.seen.has(found.real)) return [];
      reading.seen.add(found.real);
      return { reached: found, named: { path: reached.real, imports } };
    });
  }

  for (let depth = 0; readings.some(({ next }) => next.length > 0); depth++) {
    await blobs.load(readings.flatMap(({ next }) => next.map(({ reached }) => reached)));
    for (const reading of readings) reading.next = reading.next.flatMap((each) => take(reading, each, depth));
  }
  const sources = readings.flatMap(({ file: { kind, scope, name }, texts: [own, ...imported], tried }) =>
    own ? { kind, scope, name, ...own, imported, tried } : [],
  );
  return { sources, problems: [...problems.values()] };
}

/** Notes import from their own folder, on either side of a link. A skill does so from the project's root. */
function placesOf(imports: string, { path, real }: Reached, { kind }: Role): string[] {
  if (/^[/~]/.test(imports)) return [imports];
  const folders = [posix.dirname(real), posix.dirname(path)];
  const all = kind === 'notes' || kind === 'rule' ? folders : ['.', ...folders];
  return [...new Set(all.map((folder) => posix.join(folder, imports)))];
}

/** What is no file, and does not look like one, is the name of a person or a package. */
function meantAmong(places: Reached[]): Reached | undefined {
  return (
    places.find(({ file, problem }) => file || problem === 'filtered') ??
    places.find(({ path, problem }) => problem && isProse(path))
  );
}

class BlobTexts {
  readonly #dir: GitDir;
  readonly #texts = new Map<string | undefined, Decoded>();
  #room = MAX_TOTAL_BYTES;

  constructor(dir: GitDir) {
    this.#dir = dir;
  }

  async load(paths: Reached[]): Promise<void> {
    const ids = paths.flatMap(({ file }) => (file && !this.#texts.has(file.id) ? file.id : []));
    const sizes = [...(await sizesOf(this.#dir, ids))].filter(([, size]) => size <= MAX_FILE_BYTES);
    const tooMuch = overflow(sizes, ([, size]) => size, this.#room);
    const fitting = sizes.filter((each) => !tooMuch.has(each)).map(([id]) => id);
    for (const [id, content] of await readBlobs(this.#dir, fitting)) {
      this.#room -= content?.length ?? 0;
      this.#texts.set(id, content ? decode(content) : { problem: 'missing' });
    }
  }

  at({ file, problem }: Reached): Decoded {
    return this.#texts.get(file?.id) ?? { problem: problem ?? 'too-large' };
  }
}
