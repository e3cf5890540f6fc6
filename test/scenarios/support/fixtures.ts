import { FIXTURES } from '../../../lib/features/eval/fixtures/fixture.ts';
import { block } from './conversation.ts';

/** The agent gets the answer right only by a skill that knows it, or else by the seed's own guess. */
const BY_SKILL = 'grep -hs -o "answer is [0-9]*" .agents/skills/*/SKILL.md > out.txt || cp guess.txt out.txt';

export function fixture(name, { script = BY_SKILL, guess = 'none', ...manifest } = {}) {
  const folder = `${FIXTURES}/${name}`;
  const defaults = {
    schema_version: 1,
    title: `Answer ${name}`,
    setup: [],
    verify: [],
    checks: ['cmp out.txt wanted.txt'],
    created_at: '2026-06-01T00:00:00Z',
  };
  return {
    [`${folder}/manifest.json`]: JSON.stringify({ ...defaults, ...manifest }),
    [`${folder}/task.md`]: `Write the answer.\n${block(script)}\n`,
    [`${folder}/seed/guess.txt`]: `${guess}\n`,
    [`${folder}/hidden/wanted.txt`]: 'answer is 42\n',
  };
}

export function fixtures(names, options = {}) {
  return Object.assign({}, ...names.map((name) => fixture(name, options)));
}
