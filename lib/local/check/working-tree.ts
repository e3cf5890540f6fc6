import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { PolicyTrouble } from '../../domain/messages/policy.ts';
import type { Choices } from '../../domain/outcome/tree-check.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import { Mirror } from '../../infra/git/mirror.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { userGit, userGitOrNo } from '../../infra/git/user-git.ts';
import type { Refs } from '../../infra/sandbox/git-dir.ts';
import { findPolicy } from '../../requests/read-policy.ts';
import { ContentProvider } from '../../task/content/content-provider.ts';
import { readCatalog } from '../../task/harness/catalog.ts';
import type { Profile } from '../../task/harness/formats.ts';
import type { TreeToCheck } from '../../task/tree-check/check-tree.ts';
import { sha256 } from '../../util/digest.ts';
import { UserError } from '../../util/user-error.ts';
import { type Clone, ORIGIN } from '../clone/clone.ts';
import { contentOfClone } from '../clone/content.ts';
import { CONTROL_SETTING } from '../clone/control.ts';
import { transportToClone } from '../clone/transport.ts';
import type { LocalRepository } from '../project.ts';
import { snapshotOf } from './snapshot.ts';

/** The checkout that a command runs in, with the policy that lies there. */
export interface WorkingTree {
  tree: Omit<TreeToCheck, 'signal'>;
  /** What of the checkout is not in the tree. */
  leftOut: Choices['leftOut'];
}

/** `folder` is the command's cache. Only what is to run needs history. */
export async function readWorkingTree(
  repository: LocalRepository,
  { folder, isToRun }: { folder: string; isToRun: boolean },
): Promise<WorkingTree | { trouble: PolicyTrouble }> {
  const { clone, settings } = repository;
  const checkout = await checkoutOf(clone);
  const mirror = await openMirror(repository, folder);
  const hasHistory = await hasWholeHistory(clone);
  const withHistory = isToRun && hasHistory;
  const scratch = join(folder, 'snapshot');
  const { commit, parent, skipped } = await snapshotOf(clone, { checkout, mirror, scratch, withHistory });

  const readFile = async (path: string): Promise<Buffer | undefined> =>
    (await readFiles(mirror, [`${commit}:${path}`]))[0];
  const found = await findPolicy({ readFile }, settings);
  if ('trouble' in found) return found;
  const { policy } = found;

  const refs = withHistory ? await refsOf(clone, mirror) : {};
  const trunk = refs.trunk ?? { sha: parent, branch: 'HEAD' };
  const source = contentOfClone(repository, checkout);
  return {
    tree: {
      ...{ mirror, headSha: commit, policy, refs, subject: 'working tree', isFork: false },
      profiles: await profilesOf(clone, policy),
      content: new ContentProvider({ mirror, trunk, source, limits: settings.content }),
      timeoutMs: policy.limits.timeout_minutes * 60_000,
    },
    leftOut: [
      ...(!found.hasFile && (await isIgnored(clone, checkout, POLICY_PATH))
        ? [{ what: POLICY_PATH, why: 'ignored by git, so the defaults hold' }]
        : []),
      ...skipped.map((what) => ({
        what,
        why: what.endsWith('node_modules/')
          ? 'untracked, and setup installs its own'
          : 'a repository of its own',
      })),
      ...(await editedSubmodules(clone, checkout)).map((what) => ({
        what,
        why: 'has uncommitted edits, and a submodule is checked as it was last committed',
      })),
      ...(hasHistory
        ? []
        : [{ what: 'history and tags', why: 'not all in this clone, which is shallow or partial' }]),
    ],
  };
}

async function checkoutOf(clone: Clone): Promise<string> {
  const checkout = await clone.checkoutHere();
  if (checkout && checkout !== clone.controlFolder) return checkout;
  throw new UserError('There is no working tree of your project here. Go to a checkout of it.');
}

/** Apart from that of tasks, since an agent can read all of its mirror, and this one has uncommitted files. */
async function openMirror({ clone, settings }: LocalRepository, folder: string): Promise<Mirror> {
  const path = join(folder, 'mirrors', `${sha256(clone.gitDir.path).slice(0, 16)}-check.git`);
  const readOnly = transportToClone(clone, async () => ({
    accepted: false,
    reason: 'A check moves no branch.',
  }));
  const mirror = await Mirror.open({ path, searchPath: settings.searchPath }, readOnly);
  await mirror.tidy();
  return mirror;
}

/** A partial clone would have to download it. */
async function hasWholeHistory(clone: Clone): Promise<boolean> {
  const promisors = String.raw`^(remote\..*\.promisor|extensions\.partialclone)$`;
  return !(await clone.isShallow()) && !(await userGitOrNo(clone, ['config', '--get-regexp', promisors]));
}

async function refsOf(clone: Clone, mirror: Mirror): Promise<Refs> {
  const trunk = await clone.defaultBranch();
  if (!trunk) return {};
  await mirror.obtain(trunk.sha, trunk.sha);
  return { trunk, base: trunk, tags: await mirror.tags() };
}

async function profilesOf(clone: Clone, { archive }: Policy): Promise<Profile[]> {
  const branch = (await clone.setting(CONTROL_SETTING)) ?? archive.branch;
  const tip = (await clone.branchHead(branch)) ?? (await clone.commitAt(`refs/remotes/${ORIGIN}/${branch}`));
  return (await readCatalog(clone.gitDir, tip)).profiles;
}

async function isIgnored(clone: Clone, checkout: string, path: string): Promise<boolean> {
  const list = ['ls-files', '--others', '--ignored', '--exclude-standard', '--', path];
  return (await userGit(clone.at(checkout), list)) !== '';
}

async function editedSubmodules(clone: Clone, checkout: string): Promise<string[]> {
  if (!existsSync(join(checkout, '.gitmodules'))) return [];
  const flags = ['--porcelain=v2', '-z', '--no-renames', '--ignore-submodules=none'];
  const status = await userGit(clone.at(checkout), ['--no-optional-locks', 'status', ...flags]);
  return status.split('\0').flatMap((line) => /^1 .. S.(?!\.\.)(?:\S+ ){6}(.*)/s.exec(line)?.[1] ?? []);
}
