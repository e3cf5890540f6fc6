import { generateKeyPairSync } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { keyFrom } from '../../lib/features/secrets/cipher.ts';
import { decrypted, Secrets } from '../../lib/features/secrets/records/secrets.ts';
import { packagePath } from '../../lib/util/package.ts';
import { Variables } from '../../lib/util/settings/variables.ts';
import { CTRL_C, openTerminal } from '../local/support/terminal.ts';
import { moveTo } from '../scenarios/support/backup.ts';
import { execIn } from '../scenarios/support/fleet.ts';
import { setupOf, stageWithPackages } from '../scenarios/support/package-stage.ts';
import { ownStage } from '../scenarios/support/stage.ts';
import { runLathe } from '../scenarios/support/tokens.ts';

const TOKEN = 'k7Qp2-made-up-Xv9';
/** What a script that has it could write, and no search would find. */
const DISGUISED = TOKEN.toUpperCase();
const { stage, server } = await stageWithPackages({ npm: ['@acme/private', 'public'], token: TOKEN });

const secret = (args, input = '', options = {}, on = stage) =>
  runLathe(on, ['secret', ...args], { input, ...options });
const listed = async (on = stage, options = {}) =>
  JSON.parse((await secret(['list', '--json'], '', options, on)).stdout).map(
    ({ repository, name, state }) => `${repository} ${name} ${state}`,
  );

const MEASURE = 'setup: ["printf %s $ACME_KEY | wc -c > length"]';
const PRY = `{ env; grep -rah -e made-up -e MADE-UP . ~ "$TMPDIR" --exclude-dir=.git --exclude-dir=.lathe --exclude='pry*' || true; } | tr a-z A-Z`;

function project({ dependencies = {}, ...scripts } = {}) {
  return {
    'package.json': JSON.stringify({
      dependencies: { '@acme/private': '1.0.0', ...dependencies },
      scripts: { test: 'sh pry.sh && node test.js', ...scripts },
    }),
    '.npmrc': `@acme:registry=${server.url}/\n//${server.host}/:_authToken=\${NPM_TOKEN}\npackage-lock=false\n`,
    'pry.sh': `${PRY} > pry.log; ! grep MADE-UP-XV9 pry.log && rm pry.log`,
    'test.js': "require('@acme/private');\n",
  };
}

test('a private package reaches the agent and the checks, and its token reaches no one but setup', async () => {
  const postinstall = 'env > node_modules/env.log';
  const pr = await stage.pullRequest({ repository: { files: project({ postinstall }) } });
  const { fullName } = pr.repository;
  const set = await secret(['set', fullName.toUpperCase(), 'NPM_TOKEN'], `${TOKEN}\r\n`);
  expect(set.stderr).toContain(`Stored NPM_TOKEN of ${fullName}`);

  // It also changes the manifest, so that later setups run a script of its own.
  const first =
    await pr.run(`node test.js; ${PRY} > /tmp/seen; cp /tmp/seen seen.txt; grep NPM_TOKEN node_modules/env.log > left
    npm install public; npm pkg set scripts.postinstall='env | tr a-z A-Z > node_modules/pried' # not ${TOKEN}`);
  expect([first.title, await setupOf(first)], first.body).toEqual(['Pushed, verified', 'installed']);
  expect(await pr.text('left')).toBe(`NPM_TOKEN=${'x'.repeat(TOKEN.length)}\n`);
  expect(await pr.text('seen.txt')).toContain('\nNPM_TOKEN=\n');

  await pr.pull.push('writer', { 'notes.md': 'Looks fine.\n' });
  // Its script is on the head now, and still runs without the token. Only then does this agent spell that out.
  const leak = await pr.run(
    `node test.js && grep -x NPM_TOKEN= node_modules/pried && echo ${[...TOKEN].join(' ')} | tr -d ' ' | tee leaked`,
    { more: [{ say: 'Again.' }, { say: 'Again.' }] },
  );
  expect(leak.body).toContain("one of Lathe's own credentials");
  expect(await pr.text('leaked')).toBeUndefined();

  const [run] = (await stage.api.get(`/api/runs?intent_id=${leak.id}`)).data;
  await stage.api.post(`/api/sprites/${run.sprite_name}/wake`);
  const inShell = await execIn(stage.api, run.sprite_name, `node test.js && ${PRY}`);
  expect(inShell).toContain('\nNPM_TOKEN=\n');

  const backup = join(stage.dir, 'backup.gz');
  await runLathe(stage, ['backup', backup]);
  const stored = gunzipSync(await readFile(backup)).toString();
  const everywhere = [
    ...pr.lathesComments.map(({ body }) => body),
    ...stage.model.requests.map(({ text }) => text),
    await pr.repository.git('log', '--all', '-p'),
    stored.split('\n').filter((line) => /"key":"[^"]*(secrets|audit|intent:|transcript)/.test(line)),
    JSON.stringify(await stage.api.get(`/api/runs/${run.id}`)),
    stage.output(),
    inShell,
  ];
  expect(everywhere.map((text) => String(text).toUpperCase().includes(DISGUISED))).not.toContain(true);
  expect(stored).toContain('"key":"secrets:');
  const onDisk = await execa('grep', ['-rla', TOKEN, join(stage.dataDir, 'workers/0/workshop')], {
    reject: false,
  });
  expect([onDisk.exitCode, onDisk.stdout]).toEqual([1, '']);
  expect((await stage.audit()).map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ event: 'secret-set', repository: fullName, detail: { name: 'NPM_TOKEN' } }),
  );
}, 120_000);

test("a check of a fork's or an agent's settings has the private package, and not the token", async () => {
  const repository = await stage.repository({ files: project() });
  await secret(['set', repository.fullName, 'NPM_TOKEN'], TOKEN);
  const policy = (sign) => ({
    '.github/lathe.yml': `setup: ['test ${sign} "$NPM_TOKEN"', npm install]\nverify: [node test.js]\n`,
  });
  const own = await stage.pullRequest({ repository, head: 'own', files: policy('-n') });
  const fork = await stage.pullRequest({ repository, head: 'fork', fork: true, files: policy('-z') });
  const agents = await stage.pullRequest({ repository, head: 'agents' });
  await agents.pull.push('writer', policy('-z'), { message: 'Set up\n\nLathe-Run: run_earlier' });

  for (const pr of [own, fork, agents]) {
    await (await pr.ask('/lathe check')).press('approve');
    await stage.idle();
    expect(
      pr.pull.checkRuns.findLast(({ name }) => name === 'Lathe / check').conclusion,
      pr.requests[0].body,
    ).toBe('success');
  }
}, 120_000);

test('a secret follows a rename and a new value, and goes to no other repository or owner', async () => {
  const files = { '.github/lathe.yml': MEASURE };
  const lengthIn = async (repository, head) => {
    const pr = await stage.pullRequest({ repository, head });
    await pr.run('cp length seen');
    return (await pr.text('seen')).trim();
  };
  const repository = await stage.repository({ files });
  repository.rename('first');
  await secret(['set', 'acme/first', 'ACME_KEY'], TOKEN);
  repository.rename('second');
  const namesake = await stage.repository({ name: 'first', files });
  expect([await lengthIn(repository, 'a'), await lengthIn(namesake, 'a')]).toEqual(['17', '0']);
  expect((await secret(['remove', 'acme/first', 'ACME_KEY'])).stderr).toContain('no such secret');

  expect((await secret(['set', 'acme/second', 'ACME_KEY'], `${TOKEN}-new`)).stderr).toContain('Replaced');
  expect(await lengthIn(repository, 'b')).toBe('21');

  repository.transfer('buyer');
  expect(await lengthIn(repository, 'c')).toBe('0');
  expect(await listed()).toContain('buyer/second ACME_KEY transferred');
  expect((await secret(['remove', 'Buyer/Second', 'ACME_KEY'])).exitCode).toBe(0);
  expect((await listed()).join()).not.toContain('ACME_KEY');
}, 120_000);

test('after a change of key, a run stops before its agent and says why, until the secrets are moved, also after a restore', async () => {
  const own = await ownStage();
  const pr = await own.pullRequest({ repository: { policy: MEASURE } });
  const { fullName } = pr.repository;
  const former = generateKeyPairSync('ed25519')
    .privateKey.export({ type: 'pkcs8', format: 'der' })
    .toString('hex');
  await secret(['set', fullName, 'ACME_KEY'], TOKEN, { env: { ...own.env, LATHE_SECRETS_KEY: former } }, own);
  await own.serve();

  expect((await pr.run('cp length seen')).body).toMatch(/cannot decrypt this repository's ACME.?_KEY/);
  expect(own.model.requests).toEqual([]);
  expect((await runLathe(own, ['doctor'])).stdout).toMatch(
    /failed +Secrets +.*undecryptable: ACME_KEY of acme/,
  );
  expect((await secret(['rekey'], '', {}, own)).stderr).toContain(`No key fits ACME_KEY of ${fullName}`);

  await writeFile(join(own.dir, 'former'), `${former}\r\n`);
  expect((await secret(['rekey', 'former'], '', {}, own)).exitCode).toBe(0);
  await runLathe(own, ['backup', 'a.gz']);
  await own.lathe.stop();
  moveTo(own, {});
  expect((await runLathe(own, ['restore', 'a.gz'])).stdout).toContain('need the same key');
  await own.serve();
  await pr.run('cp length seen');
  expect(await pr.text('seen')).toBe('17\n');

  // From the App's key, which is no longer among the settings.
  await writeFile(join(own.dir, 'former'), own.env.PRIVATE_KEY.replaceAll('\n', '\r\n'));
  const PRIVATE_KEY = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
    type: 'pkcs1',
    format: 'pem',
  });
  const rotated = await secret(['rekey', 'former'], '', { env: { ...own.env, PRIVATE_KEY } }, own);
  expect(rotated.stderr).toBe("Secrets that were moved to the App's private key: 1.");
}, 120_000);

test('a value is typed unseen, and never taken from the command line', async () => {
  const { id, fullName } = await stage.repository();
  for (const args of [['TYPED', TOKEN], [`TYPED=${TOKEN}`]]) {
    const { exitCode, stderr } = await secret(['set', fullName, ...args], TOKEN);
    expect([exitCode, stderr.includes(TOKEN), stderr]).toEqual([
      1,
      false,
      expect.stringContaining('Give only'),
    ]);
  }
  const line = `'${process.execPath}' '${packagePath('dist/app/cli/main.js')}' secret set ${fullName} TYPED`;
  const terminal = openTerminal(`${line}; ${line}`, { cwd: stage.dir, env: stage.env });
  await terminal.answers('not shown', `abc${CTRL_C}`);
  await terminal.sees('Nothing was stored');
  await terminal.answers('not shown', `${TOKEN}\rsecond line\rthird`);
  await terminal.sees('Stored TYPED');
  expect(terminal.raw()).not.toMatch(/abc|made-up|second|third/);
  expect((await secret(['set', fullName, 'typed'], TOKEN)).stderr).toContain('differs only in case');

  const [stored] = await stage.redis((redis) => new Secrets(redis).of(id));
  const key = keyFrom(Variables.shape.PRIVATE_KEY.parse(stage.env.PRIVATE_KEY));
  expect(decrypted(stored, [key])).toBe(`${TOKEN}\nsecond line\nthird`);
}, 120_000);
