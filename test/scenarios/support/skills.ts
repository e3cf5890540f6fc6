import { SKILLS } from '../../../lib/task/harness/defaults.ts';
import { Conversation, result, shell } from './conversation.ts';

export const DONE = { finish: { status: 'done', summary: 'Done.' } };
export const LESSON = 'the seeds must be loaded before any test runs';

export function manifest(name, body = `Load the seeds that ${name} needs, and then run the tests.`) {
  return `---\nname: ${name}\ndescription: Use when testing.\nmetadata:\n  category: testing\n---\n${body}\n`;
}

export function proposal(name, fields = {}) {
  return {
    action: 'create',
    name,
    reason: 'It saves a round.',
    evidence: LESSON,
    body: manifest(name),
    ...fields,
  };
}

/** The files of a skill that Lathe has learned. */
export function learned(name, body = undefined, line = {}) {
  const at = '2026-01-01T00:00:00Z';
  return {
    [`${SKILLS}/${name}/SKILL.md`]: manifest(name, body),
    [`${SKILLS}/${name}/.ledger.jsonl`]: `${JSON.stringify({ lathe: 1, at, action: 'create', reason: 'r', evidence: 'e', until: at, ...line })}\n`,
  };
}

/** A reflector's last step. Its proposals name the first run that its brief lists. */
export function proposing(stage, proposals) {
  return {
    get finish() {
      const [, run] = /^- ([\w-]+), on /m.exec(stage.model.requests.at(-1).text) ?? [];
      return { ...DONE.finish, proposals: proposals.map((each) => ({ run, ...each })) };
    },
  };
}

/** A pull request with one finished run of the `command` agent, which `learn` then reflects on. */
export async function afterARun(stage, { flags = '', ...options } = {}) {
  const pr = await stage.pullRequest(options);
  const first = await pr.carryOut(shell(`echo ${LESSON}`, flags, 'ask'));
  const { run_id: run } = (await first.archive()).summary;
  const learn = (proposals, before = '') =>
    pr.carryOut(
      shell(`${before}\n${result({ proposals: proposals.map((each) => ({ run, ...each })) })}`, '', 'learn'),
    );
  return { pr, repository: pr.repository, run, learn };
}

export function skillPulls(stage, repository) {
  return repository.pullRequests
    .filter(({ headBranch }) => headBranch.startsWith('lathe-skill/'))
    .map((pull) => new Conversation(stage, repository, pull));
}

export async function ledgerIn(repository, revision, folder) {
  const text = String(await repository.read(revision, `${SKILLS}/${folder}/.ledger.jsonl`));
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** A repository for the global layer, with one skill. */
export async function globalHome(stage, options = {}) {
  const repository = await stage.repository({ name: 'skills', ...options });
  await afterARun(stage, { repository });
  await repository.push({
    by: 'maintainer',
    branch: 'lathe',
    files: learned('shared', 'Write short commit messages.'),
  });
  return repository;
}
