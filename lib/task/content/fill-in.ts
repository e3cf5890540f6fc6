import { posix } from 'node:path';
import type { ContentCache } from '../../infra/content/cache.ts';
import { configSection } from '../../infra/content/gitmodules.ts';
import { lfsFilterFor } from '../../infra/content/lfs-filter.ts';
import { type Overlay, withOverlay } from '../../infra/content/overlay.ts';
import { objectPath, pointerTo } from '../../infra/content/pointer.ts';
import { exactPattern, pathText } from '../../infra/git/paths.ts';
import { AGENT } from '../../infra/sandbox/git-dir.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { type Content, gitDirOf, type Provided, type Version } from './content.ts';
import { indexInfoOf, runScript } from './script.ts';

/** Its arguments are the overlay and the submodules' folders. It reads the pointers to replace. */
const SCRIPT = `
cp -R "$1/." .; shift
cat .git/more-config >> .git/config; rm .git/more-config
for submodule; do git -C "./$submodule" read-tree --reset -u HEAD; done

cat > "$HOME/pointers"
[ -s "$HOME/pointers" ] || exit 0
GIT_INDEX_FILE="$HOME/index" git update-index -z --index-info < "$HOME/pointers"
GIT_INDEX_FILE="$HOME/index" git checkout-index --all --force

# The index has the pointers' sizes, by which alone git would take the files for modified.
git ls-files -z --stage --modified > "$HOME/stale"
git update-index -z --index-info < "$HOME/stale"
git update-index -q --unmerged --ignore-submodules --refresh
`;

/** Makes a checkout as `git submodule update --init --recursive` and `git lfs pull` would leave it. */
export async function fillIn(
  sandbox: Sandbox,
  { repositories }: Content,
  { cache, signal }: { cache: ContentCache; signal: AbortSignal },
): Promise<void> {
  const [root, ...submodules] = repositories;
  const overlay: Overlay = { files: new Map(), cached: new Map(), packs: [] };
  for (const repository of repositories) {
    const lfsConfig = addLfs(overlay, repository, sandbox.paths.workspace);
    const config = submodulesConfig(repository, submodules) + lfsConfig;
    if (repository === root) overlay.files.set('.git/more-config', config);
    else addSubmodule(overlay, repository, config);
  }
  const replaced = root?.pointers.filter(({ object }) => root.objects.has(object.oid)) ?? [];
  await withOverlay(cache, overlay, async (folder) => {
    await runScript(sandbox, 'check out the submodules and Git LFS files', {
      script: SCRIPT,
      args: [sandbox.toolPath(folder), ...submodules.map(({ prefix }) => prefix)],
      stdin: indexInfoOf(replaced),
      tools: [folder],
      signal,
    });
  });
}

function versionsOf(repository: Provided): Version[] {
  return repository.onBase ? [repository, repository.onBase] : [repository];
}

/** With the URL as the commit has it, since the one that Lathe used may hold a person's password. */
function submodulesConfig({ declarations, names }: Provided, submodules: Provided[]): string {
  const filled = new Set(submodules.map(gitDirOf));
  return declarations
    .filter(({ name }) => filled.has(gitDirOf({ names: [...names, name] })))
    .map(({ name, url }) => configSection('submodule', name, { active: 'true', url }))
    .join('');
}

/** Gives the config that goes with it. */
function addLfs({ files, cached }: Overlay, repository: Provided, workspace: string): string {
  if (!versionsOf(repository).some(({ usesLfs }) => usesLfs)) return '';
  const gitDir = gitDirOf(repository);
  const unusual = repository.pointers.filter(({ object, text }) => text !== pointerTo(object));
  const filter = lfsFilterFor(`${workspace}/${gitDir}`, {
    raw: repository.raw.map(pathText),
    pointers: Object.fromEntries(unusual.map(({ object, text }) => [object.oid, text])),
  });
  for (const [name, text] of Object.entries(filter.files)) files.set(`${gitDir}/${name}`, text);
  for (const [oid, file] of repository.objects) cached.set(`${gitDir}/${objectPath(oid)}`, file);
  return filter.config;
}

/** Hidden files are left out by a sparse checkout, so git does not take them for deleted. */
function addSubmodule({ files, packs }: Overlay, submodule: Provided, config: string): void {
  const { prefix, commit } = submodule;
  const [gitDir, versions] = [gitDirOf(submodule), versionsOf(submodule)];
  const hidden = versions.flatMap(({ entries }) => entries.filter(submodule.hides).map(({ path }) => path));
  const core = {
    worktree: posix.relative(`/${gitDir}`, `/${prefix}`),
    sparseCheckout: String(hidden.length > 0),
  };
  const own = {
    HEAD: `${commit}\n`,
    config: configSection('core', undefined, core) + configSection('user', undefined, AGENT) + config,
    shallow: versions.map((version) => `${version.commit}\n`).join(''),
    // `git submodule update` would fetch a commit that no ref leads to.
    ...Object.fromEntries(
      versions.map((version, i) => [`refs/recorded/${i === 0 ? 'head' : 'base'}`, `${version.commit}\n`]),
    ),
    'info/sparse-checkout': ['/*', ...hidden.map((path) => `!${exactPattern(path)}`), ''].join('\n'),
  };
  for (const [name, content] of Object.entries(own)) files.set(`${gitDir}/${name}`, content);
  files.set(`${prefix}.git`, `gitdir: ${posix.relative(`/${prefix}`, `/${gitDir}`)}\n`);
  for (const { folder } of versions) if (folder) packs.push([`${gitDir}/objects/pack`, folder]);
}
