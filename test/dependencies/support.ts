import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { git } from '../../lib/infra/git/git.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { writeCommit } from '../../lib/infra/git/objects.ts';
import { gitPath, pathText } from '../../lib/infra/git/paths.ts';
import { editTree, file, listTree, MODE } from '../../lib/infra/git/trees.ts';
import { withEgress } from '../../lib/infra/proxy/egress.ts';
import { openSandboxProvider } from '../../lib/infra/sandbox/registry.ts';
import { DependencyManager } from '../../lib/task/dependencies/dependency-manager.ts';
import { takeSnapshot } from '../../lib/task/workspace/snapshot.ts';
import { Workspace } from '../../lib/task/workspace/workspace.ts';
import { settingsWith, temporaryFolder } from '../sandbox/support.ts';
import { startPackageServer } from '../scenarios/support/package-server.ts';
import { toolchainSettings } from '../scenarios/support/toolchains.ts';

/** A dependency manager with the real sandbox, a mirror and a package server. */
export async function openShop(variables = {}, packages = {}) {
  const dir = await temporaryFolder();
  const server = await startPackageServer(dir, packages);
  onTestFinished(server.close);
  const settings = settingsWith({
    LATHE_DATA_DIR: dir,
    ...(await toolchainSettings(dir, server)),
    ...variables,
  });
  const real = await openSandboxProvider(settings.sandbox, settings.searchPath);
  const started = [];
  const watched = (sandbox) => ({
    ...sandbox,
    run: (command) => started.push(command.argv) && sandbox.run(command),
    withStandIn: sandbox.withStandIn && ((work) => sandbox.withStandIn((standIn) => work(watched(standIn)))),
  });
  const sandboxes = { ...real, open: (id) => watched(real.open(id)) };
  const mirror = await Mirror.open(
    { path: join(dir, 'mirror'), searchPath: settings.searchPath },
    { url: dir },
  );
  const folder = join(dir, 'workshop');
  const resources = { dir, folder, server, sandboxes, mirror, started, blocked: [] };

  resources.restart = () => {
    resources.dependencyManager = new DependencyManager({ folder, sandboxes, settings });
  };
  resources.restart();

  /** A file is its text, or `{ link }`. */
  resources.commit = async (files, parent = undefined) => {
    const edits = [];
    for (const [path, content] of Object.entries(files)) {
      const id =
        typeof content !== 'string' &&
        (await git(mirror, ['hash-object', '-w', '--stdin'], { input: content.link }));
      edits.push(id ? { path: gitPath(path), mode: MODE.link, id } : file(path, content));
    }
    const base = parent && (await git(mirror, ['rev-parse', `${parent}^{tree}`]));
    return writeCommit(mirror, { tree: await editTree(mirror, base, edits), parent, message: 'Change' });
  };

  resources.project = (trunkSha, { setup = 'auto', allow = [], policy = {}, ...more } = {}) => ({
    ...{ mirror, subject: 'pr-1', isFork: false, trunkSha, headSha: trunkSha, timeoutMs: 100_000 },
    policy: { setup, verify: 'auto', tools: {}, services: 'auto', env: {}, network: { allow }, ...policy },
    signal: new AbortController().signal,
    onBlocked: (blocked) => resources.blocked.push(blocked),
    ...more,
  });

  /** The setup's status, and what the line printed. */
  resources.run = async (project, line, commit = project.headSha) => {
    const { setup, results } = await resources.dependencyManager.run(project, commit, [line]);
    return [setup.status, (setup.failed ?? results[0]).output.trim()];
  };

  /** Does what the pipeline does around an agent, and runs a script in its place. */
  resources.asAgent = async (project, script, taskFiles = {}, moreArtifacts = []) => {
    const sandbox = sandboxes.open(await mkdtemp(join(dir, 'sprite-')));
    const workspace = new Workspace(sandbox);
    const checkout = { mirror, branch: 'work', commit: project.headSha, submodules: [] };
    await workspace.checkOut(checkout);
    const dependencies = await resources.dependencyManager.provide(project, project.headSha, sandbox);
    const artifacts = [...dependencies.artifacts, ...moreArtifacts];
    await workspace.start(checkout, taskFiles, artifacts);
    const { copyIn, ...commandEnv } = dependencies.dependencyEnv;
    await copyIn();
    const argv = ['sh', '-ec', `exec 2>&1\n${script}`];
    const access = { allow: dependencies.allowedHosts, onBlocked: project.onBlocked };
    const { stdout } = await withEgress(settings.network, access, (relay) =>
      sandbox.run({ ...commandEnv, argv, relay, timeoutMs: 100_000, maxOutputBytes: 1 << 20 }),
    );
    const { tree } = await takeSnapshot(sandbox, checkout, artifacts);
    const files = (await listTree(mirror, tree)).map(({ path }) => pathText(path));
    return { ...dependencies, sandbox, tree, files, output: stdout.toString().trim() };
  };
  return resources;
}
