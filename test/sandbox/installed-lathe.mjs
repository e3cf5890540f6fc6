// Stands for a Lathe process: runs one shell script in a sandbox, removes the sandbox, and prints the ending.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';

const { openSandboxProvider } = await import(join(import.meta.dirname, 'lib/infra/sandbox/registry.js'));
const { settings, script } = JSON.parse(process.env.JOB);
const provider = await openSandboxProvider(settings, process.env.PATH);

const folder = join(import.meta.dirname, 'data');
const sandbox = provider.open(folder);
await sandbox.create();
const socketPath = join(folder, 'proxy.sock');
const proxy = createServer((_, response) => response.end('from the proxy'));
await once(proxy.listen(socketPath).unref(), 'listening');

const { ending, stderr } = await sandbox.run({
  argv: ['sh', '-c', script],
  relay: { socketPath, env: (url) => ({ URL: url }) },
  timeoutMs: 60_000,
  maxOutputBytes: 65_536,
  onLine: (line) => console.log(line),
});
await sandbox.dispose();
console.error(stderr);
console.log(JSON.stringify(ending));
