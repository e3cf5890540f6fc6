import { afterAll, expect, test } from 'vitest';
import { ciRunning } from '../../projects/support.ts';
import { startCondaChannel } from '../../scenarios/support/conda-channel.ts';
import { pushedBy, setupOf } from '../../scenarios/support/package-stage.ts';
import { sharedStage } from '../../scenarios/support/stage.ts';
import { startRegistry } from './made-packages.ts';

const channel = await startCondaChannel();
afterAll(channel.close);
const registry = await startRegistry();
// Go uses no proxy for what it knows as a loopback address, and it does not know the short form.
const GOPROXY = registry.url.replace('127.0.0.2', '127.2');
const stage = sharedStage({
  ...channel.settings,
  LATHE_PRIVATE_HOSTS: registry.host,
  LATHE_SETUP_ENV: `GOPROXY=${GOPROXY} GOSUMDB=off`,
});

test('a Go workspace with a module from a proxy verifies, with the checks of its CI', async () => {
  const files = {
    'go.work': 'go 1.26\n\nuse (\n\t./app\n\t./words\n)\n',
    'words/go.mod': 'module example.com/words\n\ngo 1.26\n',
    'words/words.go': 'package words\n\nconst Greeting = "Helo"\n',
    'app/go.mod': 'module example.com/app\n\ngo 1.26\n\nrequire example.com/alpha v1.0.0\n',
    'app/go.sum': await registry.offerModule('example.com/alpha', {
      'alpha.go': 'package alpha\n\nconst Hello = "Hello"\n',
    }),
    'app/main.go': 'package main\n\nfunc main() {}\n',
    'app/main_test.go': `package main

import (
\t"example.com/alpha"
\t"example.com/words"
\t"testing"
)

func TestGreeting(t *testing.T) {
\tif words.Greeting != alpha.Hello {
\t\tt.Fail()
\t}
}
`,
    ...ciRunning('go vet ./app/... && test -z "$(gofmt -l .)"'),
  };
  const pr = await stage.pullRequest({ repository: { files } });
  const run = await pr.run(
    'sed -i s/Helo/Hello/ words/words.go; go build -o /dev/null ./words/... && git add -A',
  );
  expect([run.title, await setupOf(run)], run.body).toEqual(['Pushed, verified', 'installed']);
  expect(await pushedBy(pr)).toBe('words/words.go');
  expect(run.body).toContain('go vet ./app/... ./words/...');
}, 600_000);
