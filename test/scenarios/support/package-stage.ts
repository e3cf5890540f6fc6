import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { startPackageServer } from './package-server.ts';
import { sharedStage } from './stage.ts';
import { toolchainSettings } from './toolchains.ts';

/** A stage for a file's tests, whose setups install these packages from a server on loopback. */
export async function stageWithPackages(packages, settings = {}) {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'lathe-packages-')));
  const server = await startPackageServer(dir, packages);
  const stage = sharedStage({ ...(await toolchainSettings(dir, server)), ...settings });
  afterAll(() => {
    server.close();
    return rm(dir, { recursive: true });
  });
  return { stage, server };
}

export const pushedBy = ({ repository, pull }) =>
  repository.git('diff', '--name-only', `${pull.headBranch}^`, pull.headBranch);
export const setupOf = async (request) => (await request.archive()).summary.setup;
