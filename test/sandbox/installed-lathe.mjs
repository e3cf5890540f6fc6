// Stands for a Lathe process: runs one shell script in a box, removes the box, and prints the ending.
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';

const { openSandbox } = await import(join(import.meta.dirname, 'lib/infra/sandbox/open-sandbox.js'));
const { settings, script } = JSON.parse(process.env.JOB);
const sandbox = await openSandbox(settings, process.env.PATH);

const folder = join(import.meta.dirname, 'data');
const box = { workspace: join(folder, 'work'), home: join(folder, 'home'), objects: join(folder, 'objects') };
for (const path of Object.values(box)) await mkdir(path, { recursive: true });
await sandbox.handOver(box.workspace, box.home);
const socketPath = join(folder, 'proxy.sock');
const proxy = createServer((_, response) => response.end('from the proxy'));
await once(proxy.listen(socketPath).unref(), 'listening');

const { ending, stderr } = await sandbox.run({
  box,
  argv: ['sh', '-c', script],
  relay: { socketPath, env: (url) => ({ URL: url }) },
  timeoutMs: 60_000,
  maxOutputBytes: 65_536,
  onLine: (line) => console.log(line),
});
await sandbox.remove(folder);
console.error(stderr);
console.log(JSON.stringify(ending));
