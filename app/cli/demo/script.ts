import { readdir, readFile } from 'node:fs/promises';
import type {
  Files,
  SimulatedPullRequest,
  SimulatedRepository,
} from '../../../lib/simulator/github/index.ts';
import type { Step } from '../../../lib/simulator/model/index.ts';
import { packagePath } from '../../../lib/util/package.ts';
import { caseArmFor, PAST_TASKS, WAITING_TASK } from './tasks.ts';

export const INSTRUCTIONS = 'fix the failing test';
export const RUN_TESTS: string[] = ['--test', '--test-reporter=tap', 'median.test.js'];

const TEST = `node ${RUN_TESTS.join(' ')}`;
const FIX = "sed 's/toSorted()/toSorted((a, b) => a - b)/' median.js > fixed && mv fixed median.js";
const SUMMARY =
  '`median` sorted its numbers as text, which put 100 before 9. It now compares them as numbers, and both tests pass.';

/** The model's answers. Each is given only if the agent's real tools gave the result that it expects. */
export const MODEL_SCRIPT: Step[] = [
  { expect: [INSTRUCTIONS], shell: TEST },
  { expect: [/not ok \d - median of larger numbers/], shell: 'cat median.js' },
  { expect: ['values.toSorted()'], shell: `${FIX} && ${TEST}` },
  { expect: ['# fail 0'], finish: { status: 'done', summary: SUMMARY } },
];

export const SKILL_NAME = 'sort-numbers';
export const ADVICE = 'Sort numbers with a comparator, and test with values of different lengths.';
export const QUESTION = 'What should I look out for here?';
export const ANSWER = 'Give the sort a comparator, or it puts 100 before 9.';

/** What the scripted reflector makes of the fix. */
export function reflectionOn(run: string): { status: string; summary: string; proposals: object[] } {
  const description = 'How to order numbers here. Use when adding a statistic that sorts.';
  const body = `---\nname: ${SKILL_NAME}\ndescription: ${description}\nmetadata:\n  category: statistics\n---\n\n${ADVICE} \`median.js\` shows how.`;
  const reason = 'Each statistic that sorts can make the same mistake, and small test values hide it.';
  const evidence = 'sorted its numbers as text, which put 100 before 9';
  return {
    status: 'done',
    summary: 'One lesson is worth keeping.',
    proposals: [{ action: 'create', name: SKILL_NAME, reason, evidence, run, body }],
  };
}

/** The same work as a shell line, for the `command` runner, which needs no model. */
export const RUNNER_COMMAND: string = `case "$(cat)" in
${[...PAST_TASKS, WAITING_TASK].map(caseArmFor).join('\n')}
*'you are the reflector'*) printf %s '${JSON.stringify(reflectionOn('RUN'))}' | sed "s/RUN/$(ls .lathe/episodes | sed 's/.md$//')/" > .lathe/result.json;;
*'${QUESTION}'*) tail -n 1 .agents/skills/${SKILL_NAME}/SKILL.md;;
*'${INSTRUCTIONS}'*) ${FIX} && ${TEST} >&2 && echo '${SUMMARY}';;
*) echo 'The demo has no script for this request.' >&2; exit 1;;
esac`;

export async function fixtureFiles(branch: 'main' | 'pull-request'): Promise<Files> {
  const folder = packagePath('fixtures', 'demo', branch);
  const names = await readdir(folder);
  return Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await readFile(`${folder}/${name}`)])),
  );
}

export async function openBuggyPullRequest(repository: SimulatedRepository): Promise<SimulatedPullRequest> {
  const files = await fixtureFiles('pull-request');
  return repository.openPullRequest({ author: 'writer', head: 'median', title: 'Add median', files });
}
