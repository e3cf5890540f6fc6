import { posix } from 'node:path';
import type { Json } from '../json/accounts.ts';
import type { Repository } from '../state.ts';
import type { World } from '../world.ts';

const TEMPLATE = /^(\.github\/|docs\/)?pull_request_template(\/[^/]+)?\.(md|txt)$/i;

/** A repository without any has those of its owner's public `.github` repository. */
export async function pullTemplates(world: World, repository: Repository): Promise<Json[]> {
  const own = await templatesIn(repository);
  const defaults = world.findRepository(repository.owner, '.github');
  return own.length === 0 && defaults && !defaults.isPrivate ? templatesIn(defaults) : own;
}

async function templatesIn({ git, defaultBranch }: Repository): Promise<Json[]> {
  const head = git.refs().get(`refs/heads/${defaultBranch}`);
  const paths = head ? (await git.cached(['ls-tree', '-r', '-z', '--name-only', head])).split('\0') : [];
  const templates = paths
    .filter((path) => TEMPLATE.test(path))
    .map(async (path) => ({
      filename: posix.basename(path),
      body: await git.cached(['cat-file', 'blob', `${head}:${path}`]),
    }));
  return Promise.all(templates);
}
