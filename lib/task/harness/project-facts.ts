import { posix } from 'node:path';
import ignore from 'ignore';
import { z } from 'zod';
import { yamlIn } from '../../domain/policy/yaml-bounds.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { textsOf } from '../../infra/git/listing.ts';
import { sizesOf } from '../../infra/git/objects.ts';
import { pathText } from '../../infra/git/paths.ts';
import { listTree, MODE } from '../../infra/git/trees.ts';
import { parseJsonObject } from '../../util/json.ts';
import { nodeManagerOf } from '../../util/settings/node-managers.ts';

type Scripts = Record<string, string>;
type Listed = { id: string; name: string };

/** All that a profile's conditions can ask about a tree. */
export interface ProjectFacts {
  files: string[];
  submodules: string[];
  manager: string;
  /** Of the root's package.json. */
  scripts: Scripts;
  workspaceScripts: Scripts[];
}

const MANIFEST = /(^|\/)package\.json$|^pnpm-workspace\.yaml$/;
const MAX_MANIFEST_BYTES = 512 * 1024;
const MAX_WORKSPACES = 500;
const PLACEHOLDER = /^\s*echo ["']?Error: no test specified["']?(\s*&&\s*exit \d)?\s*$/;

/** The pull request chooses the globs, and many wildcards in one can take minutes to match. */
const SLOW_GLOB = /\*[^/*]+\*|\*{3}|(\*\*.*){3}|^.{200}/s;

const Globs = z.array(z.string());
const Packages = z.object({ packages: Globs }).transform(({ packages }) => packages);
const Manifest = z.object({
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  workspaces: z.union([Globs, Packages]).catch([]),
  packageManager: z.string().catch(''),
});
type Manifest = z.infer<typeof Manifest>;

/** Only reads: no code of the repository's runs. A manifest that cannot be parsed says nothing. */
export async function projectFacts(dir: GitDir, tree: string): Promise<ProjectFacts> {
  const entries = await listTree(dir, tree);
  const submodules = entries.filter(({ mode }) => mode === MODE.submodule).map(({ path }) => pathText(path));
  const listed = entries.map(({ id, path }) => ({ id, name: pathText(path) }));
  const files = listed.map(({ name }) => name);
  const small = await smallManifestsAmong(dir, listed);
  const atRoot = small.filter(({ name }) => ['package.json', 'pnpm-workspace.yaml'].includes(name));
  const texts = await textsOf(dir, atRoot);
  const root = manifestIn(texts.get('package.json'));
  const manager = nodeManagerOf(root.packageManager, (path) => files.includes(path));
  const globs = manager === 'pnpm' ? pnpmGlobsIn(texts.get('pnpm-workspace.yaml')) : root.workspaces;
  const members = await textsOf(dir, membersOf(globs, small));
  const workspaceScripts = [...members.values()].map((text) => realScripts(manifestIn(text)));
  return { files, submodules, manager, scripts: realScripts(root), workspaceScripts };
}

async function smallManifestsAmong(dir: GitDir, entries: Listed[]): Promise<Listed[]> {
  const manifests = entries.filter(({ name }) => MANIFEST.test(name));
  const ids = manifests.map(({ id }) => id);
  const sizes = await sizesOf(dir, ids);
  return manifests.filter(({ id }) => (sizes.get(id) || 0) <= MAX_MANIFEST_BYTES);
}

function manifestIn(text = ''): Manifest {
  return Manifest.parse(parseJsonObject(text) ?? {});
}

function pnpmGlobsIn(text = ''): string[] {
  return Packages.safeParse(yamlIn(text)).data ?? [];
}

function membersOf(globs: string[], entries: Listed[]): Listed[] {
  const patterns = globs
    .filter((glob) => !SLOW_GLOB.test(glob.slice(0, 200)))
    .map((glob) =>
      glob.replace(
        /^(!?)(.*)/s,
        (_, not: string, folder: string) => not + posix.join('/', folder, 'package.json'),
      ),
    );
  const members = ignore({ allowRelativePaths: true }).add(patterns.slice(0, MAX_WORKSPACES));
  return entries
    .filter(({ name }) => name.endsWith('/package.json') && !name.includes('node_modules/'))
    .filter(({ name }) => members.ignores(name))
    .slice(0, MAX_WORKSPACES);
}

function realScripts({ scripts }: Manifest): Scripts {
  return Object.fromEntries(
    Object.entries(scripts).filter(([, line]) => line.trim() && !PLACEHOLDER.test(line)),
  );
}
