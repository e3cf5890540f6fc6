import { posix } from 'node:path';
import type { BareRepository } from '../git/bare-repository.ts';
import { listTree, type TreeEntry } from '../git/trees.ts';
import { found, Refusal } from '../http/exchange.ts';
import type { Json } from '../json/accounts.ts';
import { repositoryUrls } from '../json/repositories.ts';
import { type Call, type Reply, type Routes, repositoryOf, type Verbatim } from './call.ts';

const largestInline = 1024 * 1024;
const mostEntries = 1000;
const types: Record<string, string> = { '040000': 'dir', '120000': 'symlink', '160000': 'submodule' };
const typeOf = ({ mode }: TreeEntry): string => types[mode] ?? 'file';

async function commitAt(git: BareRepository, ref: string): Promise<string> {
  if ((await git.typeOf(ref)) === 'commit') return ref;
  const refs = git.refs();
  const sha = ['', 'refs/', 'refs/heads/', 'refs/tags/']
    .map((prefix) => refs.get(prefix + ref))
    .find(Boolean);
  if (!sha) throw new Refusal(404, `No commit found for the ref ${ref}`);
  return sha;
}

function entryJson(api: string, commit: string, entry: TreeEntry): Json {
  const { path, sha, size } = entry;
  const url = `${api}/contents/${encodeURIComponent(path)}?ref=${commit}`;
  return {
    ...{ type: typeOf(entry), name: posix.basename(path), path, sha, size, url },
    ...{ git_url: null, html_url: null, download_url: null, _links: { self: url, git: null, html: null } },
  };
}

/** A link to an ordinary file of the repository is answered as that file. Any other link is described. */
async function getContent(call: Call): Promise<Reply | Verbatim> {
  const repository = repositoryOf(call, 'contents', 'read');
  const { git } = repository;
  const { api } = repositoryUrls(call.world, repository);
  const commit = await commitAt(git, call.url.searchParams.get('ref') ?? repository.defaultBranch);
  const entries = await listTree(git, commit, '-r', '-t');
  const read = ({ sha }: TreeEntry): Promise<Buffer> => git.bytes(['cat-file', 'blob', sha]);

  let entry = found(entries.find(({ path }) => path === call.param('path')));
  if (typeOf(entry) === 'dir') {
    const inside = entries.filter(({ path }) => posix.dirname(path) === entry.path);
    return { body: inside.slice(0, mostEntries).map((each) => entryJson(api, commit, each)) };
  }
  if (typeOf(entry) === 'submodule')
    return { body: { ...entryJson(api, commit, entry), submodule_git_url: api } };
  if (typeOf(entry) === 'symlink') {
    const target = (await read(entry)).toString();
    const wanted = posix.isAbsolute(target) ? target : posix.join(posix.dirname(entry.path), target);
    const file = entries.find((each) => each.path === wanted && typeOf(each) === 'file');
    if (!file) return { body: { ...entryJson(api, commit, entry), target } };
    entry = file;
  }

  const bytes = await read(entry);
  if (/application\/vnd\.github(\.v3)?\.raw\b/.test(call.accept)) {
    return {
      verbatim: { status: 200, headers: { 'content-type': 'application/vnd.github.raw' }, body: bytes },
    };
  }
  const content =
    bytes.length > largestInline
      ? { encoding: 'none', content: '' }
      : { encoding: 'base64', content: bytes.toString('base64').replaceAll(/.{1,60}/g, '$&\n') };
  return { body: { ...entryJson(api, commit, entry), ...content } };
}

export const contentRoutes = { 'repos/get-content': getContent } satisfies Routes;
