import { print, type Server } from './server.ts';

/** A log of every write keeps the data even if the server is killed. */
const SETTINGS = { appendonly: 'yes', appendfsync: 'no', save: '' };

export const redis: Server = {
  create({ logins: [{ password }], settings }) {
    const all = { ...SETTINGS, ...settings, ...(password && { requirepass: password }) };
    const lines = Object.entries(all).map(
      ([key, value]) => `${key.replaceAll('_', '-')} ${JSON.stringify(value)}`,
    );
    return `mkdir "$data" && ${print(lines)} >"$data/redis.conf"`;
  },
  // By default it listens on every address that there is.
  serve: ({ port }, host) =>
    `cd "$data" && exec redis-server redis.conf --port ${port}${host === '*' ? '' : ` --bind ${host}`}`,
  stopSignal: 'TERM',
};
