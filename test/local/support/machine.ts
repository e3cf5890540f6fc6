import { mkdir, mkdtemp, readFile, symlink, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest';
import { POLICY_PATH } from '../../../lib/domain/policy/policy-problem.ts';
import { packagePath } from '../../../lib/util/package.ts';
import { ANSWER, block } from '../../scenarios/support/conversation.ts';
import { MODEL_KEY, Stage } from '../../scenarios/support/stage.ts';
import { isOneLocalCommand, runInProcess } from './in-process.ts';
import { openTerminal } from './terminal.ts';

const SETTINGS = /^(GHE_|LATHE_(ANTHROPIC|OPENAI|AGENT_RUNNER|RUNNER_COMMAND|SETUP_ENV|CONDA_CHANNEL))/;
/** Neither this machine's own agents nor its `gh`, which lie beside other programs. */
const SYSTEM = ['/usr/bin', '/bin'];

/** Instructions that make the `command` agent run a script. */
export const job = (script, title = 'Do the job') => `${title}\n${block(script)}`;

/** A simulated GitHub and a scripted model for a file's tests, and no server. */
export function simulators() {
  const stage = new Stage();
  beforeAll(() => stage.open());
  beforeEach(() => {
    stage.model.requests.length = 0;
    stage.model.script(Array(10).fill(ANSWER));
  });
  afterEach(() => stage.expectNoFaults());
  afterAll(() => stage.close());
  return stage;
}

/** A developer's machine, with `lathe` on PATH. Every project has spaces and Japanese in its path. */
export class Machine {
  /** With an empty folder. */
  static async empty(stage) {
    const machine = new Machine();
    const home = await mkdtemp(join(stage.dir, 'home-'));
    const bin = join(home, 'bin');
    const root = join(home, '私の project');
    await Promise.all([mkdir(bin), mkdir(root)]);
    await symlink(process.execPath, join(bin, 'node'));
    const path = [bin, packagePath('node_modules', '.bin'), ...SYSTEM, packagePath('.tools', 'bin')];
    const env = {
      ...Object.fromEntries(Object.entries(stage.env).filter(([name]) => SETTINGS.test(name))),
      ...{ HOME: home, PATH: path.join(delimiter), LANG: 'C.UTF-8', GIT_CONFIG_NOSYSTEM: '1' },
    };
    Object.assign(machine, { stage, home, bin, root, env });
    await machine.program('lathe', `exec node '${packagePath('dist', 'app', 'cli', 'main.js')}' "$@"`);
    await machine.write({ '../.gitconfig': '[user]\nname = Dev\nemail = dev@example.com\n' });
    return machine;
  }

  /** With a repository that has no remote, on `trunk`. */
  static async withRepository(stage, { files = {}, policy = undefined, init = true } = {}) {
    const machine = await Machine.empty(stage);
    await machine.write({
      'a.txt': 'one\n',
      'src/b.txt': 'b\n',
      ...files,
      ...(policy && { [POLICY_PATH]: policy }),
    });
    await machine.sh('git init -qb trunk; git add -f .; git commit -qm first');
    if (init) await machine.sh('lathe init');
    return machine;
  }

  /** With a clone of a repository on the simulated GitHub, and a writer's token. */
  static async withClone(stage, repository, { init = true } = {}) {
    const machine = await Machine.empty(stage);
    machine.env.GH_TOKEN = repository.tokenOf('writer');
    await machine.sh(
      `git clone -q '${repository.gitDir}' .; git remote set-url origin '${repository.cloneUrl}'`,
    );
    if (init) await machine.sh('lathe init');
    return machine;
  }

  async write(files) {
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(join(this.root, name)), { recursive: true });
      await writeFile(join(this.root, name), content);
    }
  }

  read(name) {
    return readFile(join(this.root, name), 'utf8');
  }

  program(name, script) {
    return writeFile(join(this.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  /** The same machine, with its shell in a folder below the root. */
  in(folder) {
    return Object.assign(Object.create(this), { root: join(this.root, folder) });
  }

  /** A shell line, in a pipe. */
  start(line, env = {}) {
    const options = { cwd: this.root, env: { ...this.env, ...env }, extendEnv: false };
    return execa('/bin/sh', ['-ec', line], { ...options, stdin: 'ignore', all: true, reject: false });
  }

  /** The same machine, where each `lathe` is a process: for signals, races and what a child inherits. */
  get spawning() {
    return Object.assign(Object.create(this), { spawns: true });
  }

  /** A line that is one local command and no more runs in this process, which has Lathe loaded already. */
  async run(line, env = {}) {
    const { exitCode, stdout, stderr, all } = await (isOneLocalCommand(line) && !this.spawns
      ? runInProcess(line, { cwd: this.root, env: { ...this.env, ...env } })
      : this.start(line, env));
    for (const secret of [MODEL_KEY, ...this.stage.github.issuedTokens]) expect(all).not.toContain(secret);
    return { exitCode, stdout, stderr, all };
  }

  /** What a line that must succeed prints. */
  async sh(line, env = {}) {
    const { exitCode, stdout, all } = await this.run(line, env);
    if (exitCode !== 0) throw new Error(`\`${line}\` exited with ${exitCode}:\n${all}`);
    return stdout;
  }

  /** The one line with which a command refuses. */
  async refusal(line, env = {}, code = 1) {
    const { exitCode, stdout, stderr } = await this.run(line, env);
    expect({ exitCode, stdout, stderr }).toEqual({
      exitCode: code,
      stdout: '',
      stderr: expect.stringMatching(/^lathe: .*$/),
    });
    return stderr;
  }

  /** `lathe task`, with the `command` agent running the script. */
  task(script, words = '', env = {}) {
    return this.run(`lathe task ${words} "$JOB"`, { JOB: job(script), ...env });
  }

  terminal(line, env = {}) {
    return openTerminal(line, { cwd: this.root, env: { ...this.env, ...env } });
  }

  async ls() {
    return JSON.parse(await this.sh('lathe ls --json'));
  }

  /** The archive that a command's output names, as the control branch has it. */
  async archive(output) {
    const [, path] = /.*^Archive .*?(\.lathe\/runs\/[\w/-]+)/ms.exec(output) ?? [];
    if (!path) throw new Error(`No archive is named:\n${output}`);
    const read = (name) => this.sh(`git cat-file blob 'lathe:${path}/${name}'`);
    const files = (await this.sh(`git ls-tree -r --name-only 'lathe:${path}'`)).split('\n');
    return { path, files, read, summary: JSON.parse(await read('summary.json')) };
  }

  /** All of the user's that a task must leave as it is. */
  belongings() {
    return this.sh(`git symbolic-ref HEAD; cksum .git/index; git stash list
      git --no-optional-locks status --porcelain; git --no-optional-locks diff-files -p
      git for-each-ref refs/heads refs/tags | grep -v 'refs/heads/lathe'`);
  }
}

export const branchIn = (output) => /^Committed \w+ to ([^\s,]+)/m.exec(output)[1];
