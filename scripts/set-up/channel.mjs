import { existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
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
  ...['just=1.48.1', 'make=4.4.1', 'gcc=14.4.0 gxx binutils'],
  'postgresql=17.10 pgvector',
  'mysql-server=8.4.2 mysql-client',
  'redis-server=8.8.0',
  ...['openjdk=21.0.10', 'maven=3.9.16 openjdk=21.0.10', 'gradle=8.11.1 openjdk=21.0.10', 'ruby=3.4.8'],
  ...['pip', 'pytest=9.1.1', 'poetry=2.5.1', 'pdm=2.26.6'].map((name) => `python=3.13.16 ${name}`),
  ...['uv=0.12.21', 'go=1.26.3', 'rust=1.96.0'],
];

/**
 * @param {string} tools
 * @returns {{ isDone(): boolean, run(): void }}
 */
export function channelStep(tools) {
  const missing = () => PACKAGES.filter((line) => !existsSync(recordsOf(line, tools)));
  function downloadAll() {
    try {
      // They share one cache, so the index and a package that several lines need are downloaded once.
      for (const line of missing()) download(line, tools);
    } finally {
      rmSync(join(tools, 'downloads'), { recursive: true, force: true });
    }
  }
  return { isDone: () => missing().length === 0, run: downloadAll };
}

/**
 * @param {string} line
 * @param {string} tools
 * @returns {string}
 */
function recordsOf(line, tools) {
  return join(tools, 'channel', `${line.replace(/[^\w.]+/g, '-')}.json`);
}

/**
 * The records are written last, so nothing half done is ever served.
 * @param {string} line
 * @param {string} tools
 * @returns {void}
 */
function download(line, tools) {
  const channel = join(tools, 'channel');
  const cache = join(tools, 'downloads', 'packages');
  const prefix = join(tools, 'downloads', 'prefix');
  const env = {
    ...process.env,
    CONDA_PKGS_DIRS: cache,
    PATH: process.env.PATH + delimiter + join(tools, 'bin'),
  };
  const create = ['create', '--json', '--prefix', prefix, ...line.split(' ')];
  const args = [...create, '--override-channels', '--channel', 'conda-forge'];
  say(`Downloading conda-forge's ${line} into ${channel}`);
  mkdirSync(channel, { recursive: true });
  rmSync(prefix, { recursive: true, force: true });
  /** @type {{ fn: string }[]} */
  const packages = JSON.parse(run('micromamba', [...args, '--download-only'], { env })).actions.LINK;
  for (const archive of archivesIn(cache)) {
    const kept = join(channel, basename(archive));
    if (!existsSync(kept)) linkSync(archive, kept);
  }
  const records = recordsOf(line, tools);
  writeFileSync(`${records}.part`, JSON.stringify(packages));
  renameSync(`${records}.part`, records);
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
