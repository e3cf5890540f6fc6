import { expect, test } from 'vitest';
import { POLICY_PATH } from '../../lib/domain/policy/policy-problem.ts';
import { serveOutside } from '../proxy/outside.ts';
import { ownStage } from './support/stage.ts';

test('the result names the blocked hosts, and the line that it gives allows them', async () => {
  const [allowed, wanted, unlisted] = await Promise.all(
    ['allowed', 'wanted', 'unlisted'].map((name) => serveOutside((_, response) => response.end(`${name}\n`))),
  );
  const stage = await ownStage({ LATHE_PRIVATE_HOSTS: `${allowed.host},${wanted.host}` });
  await stage.serve();
  const fetchAll = `for host in ${allowed.host} ${wanted.host} ${unlisted.host}; do curl -fs http://$host/ || true; done > got`;

  // A pull request's own policy counts for nothing.
  const pr = await stage.pullRequest({
    repository: { policy: `network: { allow: ["${allowed.host}"] }\n` },
    files: { [POLICY_PATH]: `network: { allow: ["${wanted.host}"] }\n` },
  });
  const { body } = await pr.run(fetchAll);

  expect(await pr.text('got')).toBe('allowed\n');
  expect(body).toContain(`\`${wanted.host}\` is not in \`network.allow\``);
  expect(body).toContain(`\`LATHE_PRIVATE_HOSTS=${unlisted.host}\``);
  expect(body).not.toContain(`\`${allowed.host}\``);

  const [policy] = /^network: .*$/m.exec(body);
  const next = await stage.pullRequest({ repository: { policy } });
  await next.run(fetchAll);
  expect(await next.text('got')).toBe('wanted\n');
  expect(unlisted.connections()).toBe(0);
});
