import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { PushRefusal, Repository } from '../state.ts';
import type { Switches } from '../switches.ts';
import { allows, type Grant } from '../tokens.ts';
import type { Push, Rejection } from './receive-pack.ts';

function ruleViolation(ref: string, ...details: string[]): Rejection {
  return {
    reason: 'push declined due to repository rule violations',
    lines: [`error: GH013: Repository rule violations found for ${ref}.`, '', ...details],
  };
}

const rejections: Record<PushRefusal, (ref: string) => Rejection> = {
  protected: (ref) => ({
    reason: 'protected branch hook declined',
    lines: [
      `error: GH006: Protected branch update failed for ${ref}.`,
      '',
      '- Changes must be made through a pull request.',
    ],
  }),
  ruleset: (ref) => ruleViolation(ref, '- Cannot update this protected ref.'),
  secret: (ref) =>
    ruleViolation(
      ref,
      '- GITHUB PUSH PROTECTION',
      '    Resolve the following violations before pushing again',
      '',
      '    - Push cannot contain secrets',
    ),
  'large-file': () => ({
    reason: 'pre-receive hook declined',
    lines: ['error: GH001: Large files detected. You may want to try Git Large File Storage.'],
  }),
};

/** The first workflow file that the push changes, in its result or in any commit on the way. */
async function changedWorkflow(
  { git, defaultBranch }: Repository,
  push: Push,
  exemptIn: string[],
): Promise<string | undefined> {
  // The pack is read into a folder of its own, so that a refused push leaves no object behind.
  const quarantine = await mkdtemp(join(git.dir, 'incoming-'));
  const env = { GIT_OBJECT_DIRECTORY: quarantine, GIT_ALTERNATE_OBJECT_DIRECTORIES: 'objects' };
  const pathsIn = async (...args: string[]): Promise<string[]> => {
    const listing = await git.text([...args, '--name-only', '-z', '--', '.github/workflows/'], { env });
    return listing.split('\0').filter(Boolean);
  };
  try {
    await mkdir(join(quarantine, 'pack'));
    if (push.pack.length > 0)
      await git.bytes(['index-pack', '--stdin', '--fix-thin'], { env, input: push.pack });
    for (const { from, to } of push.updates) {
      if (!to) continue;
      // A new branch is held against the default branch, and is free to lack its workflows.
      const start = from ? [from] : ['--diff-filter=d', `refs/heads/${defaultBranch}`];
      const inResult = await pathsIn('diff-tree', '-r', ...start, to);
      const onTheWay = await pathsIn('log', '--format=', '--full-history', to, '--not', '--all');
      for (const path of [...inResult, ...onTheWay]) {
        const input = [to, ...exemptIn].map((commit) => `${commit}:${path}\n`).join('');
        const [pushed = '', ...known] = (await git.text(['cat-file', '--batch-check'], { env, input })).split(
          '\n',
        );
        if (!known.includes(pushed)) return path;
      }
    }
    return undefined;
  } finally {
    await rm(quarantine, { recursive: true });
  }
}

/** What GitHub refuses beyond what git itself does, in GitHub's words. */
export async function rejectionOf(
  repository: Repository,
  push: Push,
  grant: Grant,
  switches: Switches,
): Promise<Rejection | undefined> {
  const branches = [...(await repository.git.refs()).keys()].filter((ref) => ref.startsWith('refs/heads/'));
  for (const { ref } of push.updates) {
    const refusal = repository.refusals.get(ref);
    if (refusal) return rejections[refusal](ref);
    if (branches.some((branch) => branch.startsWith(`${ref}/`) || ref.startsWith(`${branch}/`))) {
      return { reason: 'directory file conflict', lines: [] };
    }
  }
  if (allows(grant.permissions, 'workflows', 'write')) return undefined;
  const path = await changedWorkflow(repository, push, switches.knownWorkflowsAreExempt ? branches : []);
  if (!path) return undefined;
  const reason = `refusing to allow a GitHub App to create or update workflow \`${path}\` without \`workflows\` permission`;
  return { reason, lines: [] };
}
