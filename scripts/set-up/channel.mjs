import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { run, say } from './terminal.mjs';

/**
 * The packages of conda-forge that the full tier serves from loopback. Each line is solved by itself, as Lathe will
 * solve it, so it names all that a row of lib/task/toolchains/programs.ts installs together.
 */
const PACKAGES = [
  'nodejs=22.22.3',
  'nodejs=24.16.0',
  'bun=1.3.11',
  ...['just=1.48.1', 'make=4.4.1', 'gcc=16.2.0 gxx binutils'],
  'postgresql=17.10 pgvector',
  'mysql-server=8.4.2 mysql-client',
  'redis-server=8.8.0',
  ...['openjdk=21.0.10', 'maven=3.9.16 openjdk=21.0.10', 'gradle=8.11.1 openjdk=21.0.10', 'ruby=3.4.8'],
  ...['pip', 'pytest=9.1.1', 'poetry=2.5.1', 'pdm=2.26.6'].map((name) => `python=3.13.16 ${name}`),
  ...['uv=0.12.21', 'go=1.26.3', 'golangci-lint=2.12.2', 'rust=1.96.0'],
];

/**
 * @param {string} tools
 * @returns {{ isDone(): boolean, run(): void }[]}
 */
export function channelSteps(tools) {
  return PACKAGES.map((line) => {
    const records = join(tools, 'channel', `${line.replace(/[^\w.]+/g, '-')}.json`);
    return { isDone: () => existsSync(records), run: () => download(line, records, tools) };
  });
}

/**
 * The records are written last, so nothing half done is ever served.
 * @param {string} line
 * @param {string} records
 * @param {string} tools
 * @returns {void}
 */
function download(line, records, tools) {
  const channel = join(tools, 'channel');
  const downloads = join(tools, 'downloads');
  const cache = process.env.CONDA_PKGS_DIRS ?? join(downloads, 'packages');
  const env = {
    ...process.env,
    CONDA_PKGS_DIRS: cache,
    PATH: process.env.PATH + delimiter + join(tools, 'bin'),
  };
  const create = ['create', '--json', '--prefix', join(downloads, 'prefix'), ...line.split(' ')];
  const args = [...create, '--override-channels', '--channel', 'conda-forge'];
  say(`Downloading conda-forge's ${line} into ${channel}`);
  mkdirSync(channel, { recursive: true });
  try {
    /** @type {{ fn: string }[]} */
    const packages = JSON.parse(run('micromamba', [...args, '--dry-run'], { env })).actions.LINK;
    run('micromamba', [...args, '--download-only'], { env });
    for (const archive of archivesIn(cache)) {
      const copy = join(channel, basename(archive));
      if (existsSync(copy) || !packages.some(({ fn }) => fn === basename(archive))) continue;
      copyFileSync(archive, `${copy}.part`);
      renameSync(`${copy}.part`, copy);
    }
    writeFileSync(`${records}.part`, JSON.stringify(packages));
    renameSync(`${records}.part`, records);
  } finally {
    rmSync(downloads, { recursive: true, force: true });
  }
}

/**
 * Newer clients keep them in a folder for each channel. An unpacked package has an `info` folder.
 * @param {string} folder
 * @returns {string[]}
 */
function archivesIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return /\.(conda|tar\.bz2)$/.test(path) ? [path] : [];
    return existsSync(join(path, 'info')) ? [] : archivesIn(path);
  });
}
