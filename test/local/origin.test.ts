import { expect, test } from 'vitest';
import { loadLocalSettings } from '../../app/cli/environment.ts';
import { share } from '../../lib/local/clone/mirror.ts';
import { openProject } from '../../lib/local/project.ts';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();

async function projectOn(machine, variables = {}, reporter = undefined) {
  const env = { ...machine.env, ...variables };
  return openProject({ cwd: machine.root, env }, await loadLocalSettings(env), reporter);
}

/** Commits a run that was pushed to pull request 1, and shares the control branch as the end of a task does. */
async function archive(machine, run) {
  await machine.write({ [`lathe/.lathe/runs/pr-1/${run}/summary.json`]: '{"outcome": {"kind": "pushed"}}' });
  await machine.sh('cd lathe; git add .; git commit -qm Archive');
  const said = [];
  const say = (text) => said.push(text);
  const isShared = await share(await projectOn(machine, {}, { note: say, warn: say }), true);
  return { isShared, said: said.join('\n') };
}

test('the token comes from GH_TOKEN, GITHUB_TOKEN or gh, in that order', async () => {
  const machine = await Machine.withClone(stage, await stage.repository());
  await machine.program('gh', 'echo third');
  const tokenWith = async (variables) => (await projectOn(machine, variables)).origin.token;

  expect(await tokenWith({ GH_TOKEN: 'first\n', GITHUB_TOKEN: 'second' })).toBe('first');
  expect(await tokenWith({ GH_TOKEN: '', GITHUB_TOKEN: 'second' })).toBe('second');
  expect(await tokenWith({ GH_TOKEN: undefined })).toBe('third');
});

test('a run that was purged from origin is not pushed back, also after the user has fetched', async () => {
  const repository = await stage.repository();
  const machine = await Machine.withClone(stage, repository);
  await archive(machine, 'one');
  const good = await repository.head('lathe');
  await archive(machine, 'oops');
  await repository.git('update-ref', 'refs/heads/lathe', good);
  await machine.sh(`git update-ref refs/remotes/origin/lathe ${good}`);

  const { said } = await archive(machine, 'three');

  expect(await repository.head('lathe')).toBe(good);
  await machine.sh(/`(git -C lathe reset .*?)`/.exec(said)[1]);
  expect((await archive(machine, 'four')).isShared).toBe(true);
  expect(await repository.git('ls-tree', '--name-only', 'lathe:.lathe/runs/pr-1')).toBe('four\none');
});

test('runs from before there was a remote wait for a push by hand', async () => {
  const repository = await stage.repository();
  const machine = await Machine.withClone(stage, repository, { init: false });
  await machine.sh('git remote rename origin later');
  await machine.sh('lathe init');
  await archive(machine, 'draft');
  await machine.sh('git remote rename later origin');

  expect((await archive(machine, 'two')).said).toMatch(/before there was a remote .*`git push origin lathe`/);
  expect(await repository.head('lathe')).toBeUndefined();

  await machine.sh(`git push -q '${repository.gitDir}' lathe`);
  expect((await archive(machine, 'three')).isShared).toBe(true);
});

test('a private origin does not count if a push goes elsewhere', async () => {
  const open = await stage.repository({ private: false });
  const machine = await Machine.withClone(stage, await stage.repository());
  await machine.sh(`git remote set-url --push origin '${open.cloneUrl}'`);

  expect((await archive(machine, 'one')).said).toContain('stays on this machine');
  expect(await open.head('lathe')).toBeUndefined();
});
