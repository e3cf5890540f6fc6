import { expect, test } from 'vitest';
import { job, Machine, simulators } from '../../local/support/machine.ts';

const stage = simulators();

test("no local command loads the server's libraries, and --help none of the pipeline's", async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);
  const hook = `import { appendFileSync } from 'node:fs';
    export const load = (url, context, next) => (appendFileSync(process.env.HOME + '/loaded', url + '\\n'), next(url, context));`;
  await machine.write({
    '../hook.mjs': hook,
    '../watch.mjs': "import { register } from 'node:module'; register('./hook.mjs', import.meta.url);",
  });
  async function loadedBy(line) {
    const urls = await machine.sh(`: > ../loaded; lathe ${line} >/dev/null; cat ../loaded`, {
      ...{ NODE_OPTIONS: `--import=${machine.home}/watch.mjs`, JOB: job('touch new') },
    });
    return [...new Set(urls.match(/(?<=node_modules\/)(@[\w-]+\/)?[\w-]+/g))];
  }

  expect(await loadedBy('--help')).toEqual(['commander']);
  for (const line of ['init', 'task pr 1 "$JOB"', 'ls']) {
    const loaded = await loadedBy(line);
    expect(loaded).toContain('zod');
    expect(loaded.filter((name) => /probot|bullmq|ioredis|fastify|pino|prom-client|smee/.test(name))).toEqual(
      [],
    );
  }
});
