import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../../lib/util/package.ts';

/** Not 127.0.0.1, which inside a sandbox is the sandbox itself. */
const ADDRESS = '127.0.0.2';
const FOLDER = packagePath('.tools', 'channel');

/**
 * A mirror of conda-forge on loopback, with the real packages that scripts/set-up/channel.mjs lists,
 * which it downloads if need be. Give its `settings` to a stage or a shop, and `close` it at the end.
 */
export async function startCondaChannel() {
  await execa(process.execPath, [packagePath('scripts', 'set-up.mjs'), 'channel'], { stderr: 'inherit' });
  const lists = (await readdir(FOLDER)).filter((name) => name.endsWith('.json'));
  const texts = await Promise.all(lists.map((name) => readFile(join(FOLDER, name), 'utf8')));
  const records = texts.flatMap((text) => JSON.parse(text));
  const requests = [];

  function repodataOf(subdir) {
    const table = (suffix) =>
      Object.fromEntries(
        records
          .filter((record) => record.subdir === subdir && record.fn.endsWith(suffix))
          .map(({ fn, url, channel, ...record }) => [fn, record]),
      );
    return JSON.stringify({
      info: { subdir },
      packages: table('.tar.bz2'),
      'packages.conda': table('.conda'),
    });
  }

  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url);
    requests.push(path);
    const [subdir, name] = path.split('/').slice(-2);
    if (name === 'repodata.json') return response.end(repodataOf(subdir));
    const record = records.find(({ fn }) => fn === name);
    if (!record) return response.writeHead(404).end();
    createReadStream(join(FOLDER, name)).pipe(response.writeHead(200, { 'content-length': record.size }));
  }).listen(0, ADDRESS);
  await once(server, 'listening');

  return {
    requests,
    settings: { LATHE_CONDA_CHANNEL: `http://${ADDRESS}:${server.address().port}/conda-forge` },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
