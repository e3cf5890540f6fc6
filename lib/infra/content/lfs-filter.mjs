// Git's filter for Git LFS files inside a sandbox, by the long-running process protocol. It never uses the network.
// With LFS_GIT_DIR it keeps objects there, as git-lfs does. Without, it only works out pointers.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, readSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';

const MAX_PACKET_BYTES = 65_516;
const MAX_POINTER_BYTES = 1024;
const POINTER =
  /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\s/;

const gitDir = process.env.LFS_GIT_DIR;
// Files that were committed in another form than git-lfs would give them, which must not show as modified.
const odd = gitDir ? JSON.parse(readFileSync(`${gitDir}/lfs/odd.json`, 'utf8')) : { raw: [], pointers: {} };

/** @param {number} size */
function read(size) {
  const bytes = Buffer.alloc(size);
  for (let at = 0; at < size; ) {
    const count = readSync(0, bytes, at, size - at, null);
    if (count === 0) process.exit(0);
    at += count;
  }
  return bytes;
}

/** Up to the next flush packet. */
function* packets() {
  const sizeOfNext = () => Number.parseInt(read(4).toString(), 16);
  for (let size = sizeOfNext(); size > 0; size = sizeOfNext()) yield read(size - 4);
}

function readFields() {
  const lines = Array.from(packets(), (packet) => packet.toString().replace(/\n$/, ''));
  return Object.fromEntries(lines.map((line) => line.split(/=(.*)/s)));
}

/** @param {Buffer} bytes */
function write(bytes) {
  for (let at = 0; at < bytes.length; ) at += writeSync(1, bytes, at);
}

/** @param {(Buffer | string)[]} parts A flush packet follows them. */
function send(...parts) {
  for (const part of parts.map((each) => (typeof each === 'string' ? Buffer.from(each) : each))) {
    for (let at = 0; at < part.length; at += MAX_PACKET_BYTES) {
      const data = part.subarray(at, at + MAX_PACKET_BYTES);
      write(Buffer.concat([Buffer.from((data.length + 4).toString(16).padStart(4, '0')), data]));
    }
  }
  write(Buffer.from('0000'));
}

/** @param {boolean} keepsAll */
function readFile(keepsAll) {
  const hash = createHash('sha256');
  const chunks = [];
  let size = 0;
  for (const chunk of packets()) {
    hash.update(chunk);
    if (keepsAll || size <= MAX_POINTER_BYTES) chunks.push(chunk);
    size += chunk.length;
  }
  const bytes = Buffer.concat(chunks);
  const [, pointsTo] = (size <= MAX_POINTER_BYTES && POINTER.exec(bytes.toString())) || [];
  return { bytes, size, pointsTo, oid: hash.digest('hex') };
}

/** @param {string} oid */
function pathOf(oid) {
  return `${gitDir}/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;
}

/** @type {(file: ReturnType<typeof readFile>, path: string) => Buffer | string} */
function clean({ bytes, size, pointsTo, oid }, path) {
  if (size === 0 || pointsTo || odd.raw.includes(path)) return bytes;
  if (gitDir && !existsSync(pathOf(oid))) {
    mkdirSync(dirname(pathOf(oid)), { recursive: true });
    writeFileSync(`${pathOf(oid)}.${process.pid}`, bytes);
    renameSync(`${pathOf(oid)}.${process.pid}`, pathOf(oid));
  }
  return odd.pointers[oid] || `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`;
}

/** @param {ReturnType<typeof readFile>} file */
function smudge({ bytes, pointsTo }) {
  return gitDir && pointsTo && existsSync(pathOf(pointsTo)) ? readFileSync(pathOf(pointsTo)) : bytes;
}

readFields();
send('git-filter-server\n', 'version=2\n');
readFields();
send('capability=clean\n', 'capability=smudge\n');
for (;;) {
  const { command, pathname } = readFields();
  const result = command === 'clean' ? clean(readFile(Boolean(gitDir)), pathname) : smudge(readFile(true));
  send('status=success\n');
  send(result);
  send();
}
