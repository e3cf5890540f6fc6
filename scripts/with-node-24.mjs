// Runs a command with Node 24, which the image has, first on PATH: `node scripts/with-node-24.mjs npm test`.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { conda } from './set-up/conda.mjs';
import { say, works } from './set-up/terminal.mjs';

const NODE = { name: 'node', conda: 'nodejs=24', debian: [], packageIn: {} };
const folder = fileURLToPath(new URL('../.tools/node-24', import.meta.url));

/** @returns {string} the folder that has `node` and `npm` */
function provideNode() {
  if (process.versions.node.startsWith('24.')) return dirname(process.execPath);
  const bin = join(folder, 'bin');
  if (works(join(bin, 'node'))) return bin;
  if (!conda.isAvailable(NODE)) {
    say('Node 24 is missing. Run this with Node 24, or put micromamba, mamba or conda on PATH to fetch it.');
    process.exit(1);
  }
  say(`Unpacking conda-forge's Node 24 into ${folder}`);
  const downloads = `${folder}-downloads`;
  rmSync(folder, { recursive: true, force: true });
  try {
    conda.unpack(NODE, folder, downloads);
  } finally {
    rmSync(downloads, { recursive: true, force: true });
  }
  return bin;
}

const [program = 'node', ...args] = process.argv.slice(2);
const env = { ...process.env, PATH: [provideNode(), process.env.PATH].join(delimiter) };
const { status, error } = spawnSync(program, args, { env, stdio: 'inherit' });
if (error) say(error.message);
process.exitCode = status ?? 1;
