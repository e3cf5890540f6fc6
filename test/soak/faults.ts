import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { killRedis } from '../scenarios/support/redis.ts';

export const LEASE_SECONDS = 5;

const WRITES = [
  { method: 'POST', path: /\/comments$/ },
  { method: 'PATCH', path: /\/comments\/\d+$/ },
  { method: 'POST', path: /\/check-runs$/ },
  { method: 'POST', path: /git-receive-pack$/ },
];

/** Each does its harm, and has ended it by the time that it resolves. */
export function problemsOf({ stage, deployment, repositories, pick }) {
  const { github, sharedRedis } = stage;
  const lasting = (ms, undo) => sleep(ms).then(undo);
  return {
    'worker killed': () => deployment.killWorker(),
    'web killed': () => deployment.killWeb(),
    'Redis killed': () => killRedis(stage).then(() => sleep(500)),
    'Redis cut off': async () => {
      sharedRedis.cut();
      await lasting(1500, () => sharedRedis.cut(false));
    },
    'worker frozen': async () => {
      deployment.victim.signal('SIGSTOP');
      await lasting(2500 * LEASE_SECONDS, () => deployment.victim.signal('SIGCONT'));
    },
    'disk full': async () => {
      await deployment.smallDisk.fill();
      await lasting(3000, deployment.smallDisk.free);
    },
    '5xx': () => github.failNext({ ...pick(WRITES), status: pick([500, 502, 503]) }),
    '502 after a write': () => github.failNext({ ...pick(WRITES), status: 502, afterWrite: true }),
    'rate limit': () =>
      github.failNext({
        method: 'GET',
        path: /^\/repos\//,
        status: pick([403, 429]),
        headers: { 'retry-after': '2' },
      }),
    outage: () => lasting(3000, github.goDown()),
    suspended: () => lasting(1000, github.suspend(pick(repositories).owner)),
    'installed anew': () => github.uninstall(pick(repositories).owner)(),
    renamed: () => {
      const repository = pick(repositories);
      repository.rename(`${repository.name}x`);
    },
    'delivery doubled': async () => {
      await github.until(() => github.deliveries.length > 0, 'a first delivery');
      await github.redeliver(pick(github.deliveries.slice(-30)), { newGuid: pick([true, false]) });
    },
    'delivery lost': () =>
      github.dropDeliveries(pick(['issue_comment.created', 'check_run.requested_action'])),
    'deliveries late': () => lasting(3000, github.holdDeliveries()),
    'mirror damaged': async () => {
      const objects = join(
        stage.dir,
        'victim',
        'workers',
        '0',
        'mirrors',
        `${pick(repositories).id}.git`,
        'objects',
      );
      const folders = (await readdir(objects).catch(() => [])).filter((name) => name.length === 2);
      for (const name of folders.slice(0, 10))
        await rm(join(objects, name), { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
