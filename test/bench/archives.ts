import { appendFile, mkdir, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { treeOf } from '../../lib/infra/git/objects.ts';
import { editTree, file, folder } from '../../lib/infra/git/trees.ts';
import { Archiver } from '../../lib/task/archive/archiver.ts';
import { gitIn } from './large-repository.ts';
import { msOf } from './measure.ts';

const EDITED = [0, 1, 2].map((index) => `package-${index}/module-${index}/file-0.txt`);
const AUTHOR = { name: 'Bench', email: 'bench@example.com' };

async function remoteOf({ scratch, source }, name) {
  const remote = join(scratch, `${name}.git`);
  await gitIn(scratch, 'clone', '--quiet', '--bare', source, remote);
  await gitIn(remote, 'config', 'gc.autoDetach', 'false');
  return remote;
}

/** Each call archives one more run, which has edited three files. */
export async function lathesWay(large, name) {
  const remote = await remoteOf(large, name);
  const mirror = await Mirror.open(
    { path: join(large.scratch, `${name}-mirror`), searchPath: process.env.PATH },
    { url: `file://${remote}` },
  );
  const imported = await treeOf(mirror, await mirror.fetch('refs/heads/main'));
  const archiver = new Archiver(mirror);
  async function archive(number) {
    const final = await editTree(
      mirror,
      imported,
      EDITED.map((path) => file(path, `Run ${number}\n`)),
    );
    return msOf(async () => {
      const source = await editTree(mirror, undefined, [
        folder('imported', imported),
        folder('final', final),
      ]);
      const tree = await editTree(mirror, undefined, [file('summary.json', `{ "run": ${number} }\n`)]);
      const run = { subject: `pr-${number}`, runId: `run_${number}`, leg: 1, tree, copies: { source } };
      await archiver.add('lathe', { ...run, author: AUTHOR, date: new Date() });
    });
  }
  /** The remote keeps what it is sent as packs, whose size is then what was pushed. */
  async function kibibytesOf(number) {
    const packs = join(remote, 'objects', 'pack');
    const known = await readdir(packs);
    await gitIn(remote, 'config', 'receive.unpackLimit', '1');
    await archive(number);
    const added = (await readdir(packs)).find((pack) => pack.endsWith('.pack') && !known.includes(pack));
    return (await stat(join(packs, added))).size / 1024;
  }
  return { archive, kibibytesOf, tidy: () => mirror.tidy() };
}

export async function byCopying(large) {
  const remote = await remoteOf(large, 'copying');
  const checkout = join(large.scratch, 'copying');
  await gitIn(large.scratch, 'init', '--quiet', checkout);
  return (number) =>
    msOf(async () => {
      const run = join(checkout, `run_${number}`);
      for (const snapshot of ['imported', 'final']) {
        await mkdir(join(run, snapshot), { recursive: true });
        await execa('sh', ['-c', 'cp -R package-* "$0"', join(run, snapshot)], { cwd: large.source });
      }
      for (const path of EDITED) await appendFile(join(run, 'final', path), `Run ${number}\n`);
      await gitIn(checkout, 'add', '.');
      await gitIn(checkout, '-c', 'gc.auto=0', 'commit', '--quiet', '--message=Archive');
      await gitIn(checkout, 'push', '--quiet', `file://${remote}`, 'HEAD:refs/heads/lathe');
    });
}
