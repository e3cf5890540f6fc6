import { describe, expect, test } from 'vitest';
import { POLICY_PATH } from '../../lib/domain/policy/policy-problem.ts';
import { Machine, simulators } from '../local/support/machine.ts';
import { serveOutside } from '../proxy/outside.ts';
import { ownStage } from '../scenarios/support/stage.ts';

const TEST = "require('node:test')('adds', () => {});";
const yaml = (settings) => JSON.stringify(settings);

describe('lathe check', () => {
  const stage = simulators();
  const repository = (settings, files = {}) =>
    Machine.withRepository(stage, { files, policy: settings && yaml(settings), init: false });
  const json = async (machine, flags = '', env = {}) =>
    JSON.parse((await machine.run(`lathe check --json ${flags}`, env)).stdout);

  test('needs no commit, names what it leaves out, and lets a failing lint hold nothing', async () => {
    const machine = await Machine.empty(stage);
    await machine.write({
      'web/package.json': yaml({ scripts: { test: 'node --test', lint: 'echo untidy; exit 1' } }),
      'web/a.test.js': TEST,
      'web/.nvmrc': process.versions.node,
      'examples/one/package.json': '{}',
      'web/node_modules/left/index.js': '',
    });
    await machine.sh('git init -q; git init -q inner');

    const { exitCode, stdout } = await machine.run('lathe check');

    expect(stdout).toContain('node in web   has web/package.json, and uses npm');
    expect(stdout).toMatch(
      /Left out\n {2}examples\/one\/package.json .*\n {2}inner\/ .*\n {2}web\/node_modules\/ /,
    );
    expect(stdout).toContain(`already on the machine; web/.nvmrc asks for ${process.versions.node}`);
    expect(stdout).toMatch(/npm run lint +exited with code 1.* would not hold a patch/);
    expect(stdout).toContain('untidy');
    expect([exitCode, stdout.split('\n').at(-1)]).toEqual([0, 'Verified. 1 test ran.']);
  });

  test('--explain says each thing once, cuts no list, and tells why a manifest makes no project', async () => {
    const scripts = { build: 'tsc', test: 'node --test', lint: 'eslint .' };
    const manifest = yaml({ scripts, engines: { node: '>=18' } });
    const machine = await repository(undefined, {
      ...Object.fromEntries([...'abcdefghijk'].map((name) => [`${name}/package.json`, manifest])),
      'k/.nvmrc': '22',
      'cjs/package.json': yaml({ type: 'commonjs' }),
      ...Object.fromEntries(
        ['examples/a', 'examples/b', 'website'].map((at) => [`${at}/package.json`, manifest]),
      ),
    });

    const { stdout } = await machine.run('lathe check --explain');

    const rowsOf = (title) =>
      new RegExp(`^${title}\\n((  .*\\n?)+)`, 'm').exec(stdout)[1].trimEnd().split('\n');
    expect(rowsOf('Programs')).toEqual([
      '  node in a and 9 other folders   a/package.json and 9 other files ask for >=18',
      '  node in k                       k/.nvmrc asks for 22',
      '  npm                             any version',
    ]);
    expect(rowsOf('Checks')).toHaveLength(33);
    expect(rowsOf('Left out')).toEqual([
      expect.stringMatching(/^ {2}cjs\/package.json +no project, since .* nothing to check/),
      expect.stringMatching(/^ {2}website\/package.json, examples\/a\/package.json and 1 more +in a folder/),
    ]);
    expect(stdout).not.toContain('`');
  });

  test('each ending has its exit code', async () => {
    const machine = await repository();
    const endingWith = async (policy) => {
      await machine.write({ [POLICY_PATH]: policy });
      const { exitCode, all } = await machine.run('lathe check');
      return `${exitCode} ${all.split('\n').at(-1)}`;
    };
    expect(await endingWith('')).toMatch(/^5 Not verified\. Lathe found no checks/);
    expect(await endingWith('verify: [exit 3]')).toBe('1 Verification failed. `exit 3` exited with code 3.');
    expect(await endingWith('setup: [exit 4]')).toMatch(/^1 Verification failed\. In setup, `exit 4`/);
    expect(await endingWith('\uFEFF# Ours\r\nverfy: []\r\n')).toBe(
      '2 lathe: .github/lathe.yml:2: verfy: There is no such setting. Did you mean verify?',
    );
    expect(await json(machine)).toMatchObject({ status: 'invalid_policy', problems: [expect.any(String)] });
  });

  test('--explain runs nothing, a second try is cached, and a blocked host comes with its line', async () => {
    const [registry, other] = await Promise.all([1, 2].map(() => serveOutside((_, reply) => reply.end())));
    const env = { LATHE_PRIVATE_HOSTS: `${registry.host},${other.host}` };
    const setup = [`curl -fs http://${registry.host}/`];
    const verify = [`curl -fs http://${other.host}/`];
    const machine = await repository({ setup, verify });

    const { choices } = await json(machine, '--explain', env);
    expect(choices.setup).toEqual([{ run: setup[0], because: POLICY_PATH }]);
    expect(registry.connections()).toBe(0);

    const { stdout } = await machine.run('lathe check', env);
    expect(stdout).toContain(`network: { allow: ["${other.host}"] }`);
    expect(other.connections()).toBe(0);

    await machine.write({ [POLICY_PATH]: yaml({ setup, verify, network: { allow: [other.host] } }) });
    expect(await json(machine, '', env)).toMatchObject({ status: 'passed', setup: { status: 'cached' } });
    expect(registry.connections()).toBe(1);

    await machine.write({ [POLICY_PATH]: yaml({ setup, verify, env: { MODE: 'other' } }) });
    expect(await json(machine, '', env)).toMatchObject({ setup: { status: 'installed' } });
  });

  test('has the history, the tags and the submodules, also in a linked worktree, and works in a shallow clone', async () => {
    const machine = await repository({
      verify: ['cat lib/lib.txt; git describe --tags; git log --format=%s'],
    });
    await machine.sh(`git init -q ../lib; echo library > ../lib/lib.txt; git -C ../lib add .; git -C ../lib commit -qm lib
      export GIT_ALLOW_PROTOCOL=file
      git submodule -q add ../lib lib; git commit -qm second; git tag v1
      git worktree add -q ../linked; git -C ../linked submodule -q update --init
      git clone -q --depth 1 --recurse-submodules "file://$PWD" ../shallow
      git submodule -q deinit lib; rm -rf .git/modules ../lib; echo edited > ../linked/lib/lib.txt`);

    const linked = await json(machine.in('../linked'));
    expect(linked.results[0].output).toBe('library\nv1\nsecond\nfirst');
    expect(linked.choices.left_out).toEqual([{ what: 'lib', why: expect.stringContaining('uncommitted') }]);

    const shallow = await json(machine.in('../shallow'));
    expect([shallow.status, shallow.results[0].output]).toEqual([
      'passed',
      expect.stringMatching(/^library/),
    ]);
    expect(shallow.choices.left_out).toMatchObject([{ why: expect.stringContaining('shallow') }]);
  });

  test("takes the profiles of origin's control branch, and runs no hook", async () => {
    const machine = await repository();
    const profile = '.lathe/harness/task/verification/ours.yaml';
    await machine.sh('git switch -q --orphan lathe');
    await machine.write({
      [profile]: yaml({
        id: 'ours',
        version: 1,
        when: 'Always.',
        evidence: ['It passes.'],
        commands: [{ run: 'test -f a.txt' }],
      }),
    });
    await machine.sh(`git add .lathe; git commit -qm profile; git switch -q trunk; git clone -q . ../other; cd ../other
      for hook in post-index-change pre-push reference-transaction; do
        printf '#!/bin/sh\\ntouch ran\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
      done; echo new > new.txt`);
    const other = machine.in('../other');

    expect(await json(other)).toMatchObject({
      status: 'passed',
      choices: { checks: [{ because: profile }] },
    });
    expect(await other.sh('ls')).not.toContain('ran');
  });

  test('Ctrl-C ends the command, and leaves no sandbox or lock', async () => {
    let onStart = () => {};
    const started = new Promise((resolve) => {
      onStart = resolve;
    });
    const server = await serveOutside((request) => onStart(request.socket));
    const machine = await repository({ setup: [`curl -s http://${server.host}/`] });
    const running = machine.start('exec lathe check', { LATHE_PRIVATE_HOSTS: server.host });
    const socket = await started;
    const closed = new Promise((resolve) => socket.on('close', resolve));

    running.kill('SIGINT');

    expect((await running).exitCode).toBe(130);
    await closed;
    expect(
      await machine.sh('find ~/.local -name workspace -o -name snapshot -type d -o -name "*.lock"'),
    ).toBe('');
  });
});

describe('/lathe check', () => {
  test.each([
    ['a fork', { fork: true, author: 'outsider' }, ''],
    ['a branch', {}, 'yes'],
  ])(
    'the settings of %s get what its setup would, and leave nothing to a later run',
    async (_, options, hasToken) => {
      const server = await serveOutside((_, reply) => reply.end('reached'));
      const stage = await ownStage({
        LATHE_PRIVATE_HOSTS: server.host,
        LATHE_SETUP_ENV: 'NPM_TOKEN=k3J9x7Qw2Lp8Zr4Vt6Yb',
      });
      await stage.serve();
      // The line names no file, so the two setups have the same inputs.
      const setup = ['sh inst*'];
      const pr = await stage.pullRequest({
        repository: {
          private: false,
          files: { [POLICY_PATH]: yaml({ setup }), install: 'echo trunk > ~/from' },
        },
        files: {
          install: `echo "token:\${NPM_TOKEN:+yes}:$(curl -s http://${server.host}/)" > ~/from`,
          [POLICY_PATH]: yaml({ setup, verify: ['cat ~/from; exit 1'] }),
        },
        ...options,
      });
      const check = await pr.ask('/lathe check');
      await pr.carryOut('/lathe approve');
      expect(check.body).toContain(`token:${hasToken}:reached`);
      expect([check.title, check.check.conclusion]).toEqual(['Checked: verification failed', 'failure']);

      const { data: intent } = await stage.api.get(`/api/intents/${check.id}`);
      expect(intent).toMatchObject({
        payload: { setup },
        input: null,
        result: { output: { outcome: 'checked' } },
      });
      const { data: verification } = await stage.api.get(`/api/runs/${intent.run_id}/verification`);
      expect(verification).toMatchObject({ status: 'failed', results: [{ command: 'cat ~/from; exit 1' }] });
      const { data: runs } = await stage.api.get('/api/runs');
      expect(JSON.stringify(runs)).toContain('"verification":"failed"');

      const later = await stage.pullRequest({ repository: pr.repository, head: 'later' });
      await later.run(`cat ~/from > got; curl -fs http://${server.host}/ >> got || true`);
      expect([await later.text('got'), server.connections()]).toEqual(['trunk\n', 1]);
    },
  );

  test('a push cancels it, and settings that are invalid or too long to show start nothing', async () => {
    const stage = await ownStage();
    await stage.serve();
    const pr = await stage.pullRequest({ files: { [POLICY_PATH]: 'verify: ["echo \\u202Eon"]' } });
    const request = await pr.ask('/lathe check');
    expect(request.body).toContain('echo <U+202E>on');

    await pr.pull.push('writer', { [POLICY_PATH]: '\nverfy: []' });
    expect(await pr.say('writer', '/lathe check')).toMatch(/this pull request’s settings.*Line 2, `verfy`/s);
    expect(request.title).toBe('Canceled');

    await pr.pull.push('writer', { [POLICY_PATH]: `verify: [&a ${'x'.repeat(20_000)}, *a, *a]` });
    expect(await pr.say('writer', '/lathe check')).toContain('too long to be shown');
  });
});
