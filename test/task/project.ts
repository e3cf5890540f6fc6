import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { defaultPolicy, runLimits } from '../../lib/domain/policy/policy.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';

export const AUTHOR = { name: 'Lathe', email: 'lathe@example.com' };

/** A line of shell by which a person commits an edit to a branch. */
export function commitTo(branch, edit, flags = '') {
  return `git checkout -q ${branch}; ${edit}; git add -A; git commit -qm Meanwhile ${flags}; git checkout -q main`;
}

/**
 * A repository in a new folder, and a task on its branch `work`. `files` makes the first commit of `main`, and
 * `history` goes on from there. The caller removes `dir`.
 */
export async function openProject({ files = '', history = '', policy: overrides = {}, variables = {} } = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-local-'));
  const settings = parseSettings({ PATH: process.env.PATH, LATHE_CONDA_CHANNEL: 'none', ...variables }, dir);
  const cwd = join(dir, 'project');
  await mkdir(cwd);
  const env = { PATH: settings.searchPath };
  const sh = async (line) => (await execa('sh', ['-ec', line], { cwd, env, extendEnv: false })).stdout;
  const printed = await sh(`git init -qb main --template=
    printf '[user]\\nname = writer\\nemail = writer@example.com\\n[maintenance]\\nauto = false\\n' >> .git/config
    echo start > notes.txt; ${files}
    git add .; git commit -qm Start; git branch work; ${history}
    git rev-parse work main`);
  const [sha, base] = printed.split('\n').slice(-2);

  const policy = { ...defaultPolicy('command'), verify: [], ...overrides };
  const task = {
    runId: 'run_local',
    leg: 1,
    mode: 'process',
    source: {
      ...{ type: 'pr', id: '1', subject: 'pr-1', url: cwd, isFork: false, control: { branch: 'lathe' } },
      head: { sha, ref: 'refs/heads/work', branch: 'work' },
      base: { sha: base, branch: 'main' },
      trunk: { sha: base, branch: 'main' },
    },
    input: { instructions: 'add a note', title: 'Notes', text: 'Add a note.' },
    ...{ runner: 'command', limits: runLimits(policy, 'command', settings), policy, keepsTranscripts: true },
    ...{ requester: 'writer', approver: 'writer' },
  };
  return { dir, cwd, settings, sh, task };
}

/** A journal in a Map. The process dies instead of a write that matches `diesAt`. */
export function journalIn(saved, diesAt = undefined) {
  return {
    read: async (name) => saved.get(name),
    async write(entries) {
      if (diesAt?.test(JSON.stringify(entries))) throw new Error('died');
      for (const [name, value] of Object.entries(entries)) saved.set(name, Buffer.from(value));
    },
  };
}
