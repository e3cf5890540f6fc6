import { createHash } from 'node:crypto';

export const IN_LFS = '*.bin filter=lfs diff=lfs merge=lfs -text\n';

export const oidOf = (content) => createHash('sha256').update(content).digest('hex');

export const pointerTo = (content) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oidOf(content)}\nsize ${Buffer.byteLength(content)}\n`;

export function keepInLfs(repository, ...contents) {
  for (const content of contents) repository.lfsObjects.set(oidOf(content), Buffer.from(content));
}

/** A repository whose default branch has these contents in Git LFS, by path, beside `files`. */
export async function lfsRepository(stage, contents, { files = {}, ...options } = {}) {
  const pointers = Object.entries(contents).map(([path, content]) => [path, pointerTo(content)]);
  const repository = await stage.repository({
    ...options,
    files: { '.gitattributes': IN_LFS, ...Object.fromEntries(pointers), ...files },
  });
  keepInLfs(repository, ...Object.values(contents));
  return repository;
}

/** The files that add submodules. Each is a repository at the head of its default branch, or a row with more to say. */
export async function submodules(byPath) {
  const files = { '.gitmodules': '' };
  for (const [path, given] of Object.entries(byPath)) {
    const { of, url = of.cloneUrl, name = path, commit, more = '' } = given.gitDir ? { of: given } : given;
    files['.gitmodules'] += `[submodule "${name}"]\n\tpath = ${path}\n\turl = ${url}\n${more}`;
    files[path] = { gitlink: commit ?? (await of?.head('main')) ?? '1'.repeat(40) };
  }
  return files;
}

export const verifying = (line) => ({
  '.github/lathe.yml': JSON.stringify({ verify: [line], limits: { repair_rounds: 0 } }),
});
