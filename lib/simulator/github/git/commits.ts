import { type BareRepository, runGit } from './bare-repository.ts';

/** By path. `null` deletes. */
export type Files = Record<
  string,
  string | Buffer | null | { content: string | Buffer; mode: '100755' | '120000' } | { gitlink: string }
>;

export interface NewCommit {
  ref: string;
  author: string;
  message: string;
  parent?: string;
  /** The tree that `files` changes. By default the parent's. */
  tree?: string;
  files: Files;
  force?: boolean;
}

function data(content: string | Buffer): Buffer[] {
  return [`data ${Buffer.byteLength(content)}\n`, content, '\n'].map((part) => Buffer.from(part));
}

function quoted(path: string): string {
  return `"${path.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

function fileCommand(path: string, file: Files[string]): Buffer[] {
  if (file === null) return [Buffer.from(`D ${quoted(path)}\n`)];
  const entry = typeof file === 'string' || Buffer.isBuffer(file) ? { content: file, mode: '100644' } : file;
  if ('gitlink' in entry) return [Buffer.from(`M 160000 ${entry.gitlink} ${quoted(path)}\n`)];
  return [Buffer.from(`M ${entry.mode} inline ${quoted(path)}\n`), ...data(entry.content)];
}

/** Writes a commit and moves the ref to it, in one process and with no work tree. */
export function writeCommit(git: BareRepository, commit: NewCommit): Promise<string> {
  const { ref, author, parent, tree } = commit;
  const identity = `${author} <${author}@users.noreply.github.com> ${Math.floor(Date.now() / 1000)} +0000`;
  const input = Buffer.concat([
    Buffer.from(`commit ${ref}\nmark :1\ncommitter ${identity}\n`),
    ...data(`${commit.message}\n`),
    Buffer.from(parent ? `from ${parent}\n` : ''),
    Buffer.from(tree ? `M 040000 ${tree} ""\n` : ''),
    ...Object.entries(commit.files).flatMap(([path, file]) => fileCommand(path, file)),
    Buffer.from('\nget-mark :1\n'),
  ]);
  return git.text(['fast-import', '--quiet', ...(commit.force ? ['--force'] : [])], { input });
}

/**
 * Points `ref` at the HEAD of a local repository. Nothing on GitHub is shallow, so a shallow source
 * gives one new root commit with the same tree.
 */
export async function importHead(
  git: BareRepository,
  source: string,
  ref: string,
  author: string,
): Promise<void> {
  const inSource = (args: string[], input?: string): Promise<Buffer> => runGit(args, { cwd: source, input });
  const facts = await inSource(['rev-parse', '--is-shallow-repository', 'HEAD', 'HEAD^{tree}']);
  const [shallow, head = '', tree] = facts.toString().split('\n');
  const isShallow = shallow === 'true';
  const wanted = `${isShallow ? tree : head}\n`;
  const pack = await inSource(['pack-objects', '--quiet', '--revs', '--stdout'], wanted);
  await git.bytes(['index-pack', '--stdin'], { input: pack });
  if (isShallow) await writeCommit(git, { ref, author, message: 'Import a snapshot', tree, files: {} });
  else await git.bytes(['update-ref', ref, head]);
}
