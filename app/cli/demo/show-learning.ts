import type {
  SimulatedGitHub,
  SimulatedIssue,
  SimulatedRepository,
} from '../../../lib/simulator/github/index.ts';
import type { ScriptedModel, Step } from '../../../lib/simulator/model/index.ts';
import { SKILLS } from '../../../lib/task/harness/defaults.ts';
import { type RunnerName, specOf } from '../../../lib/util/settings/runner-names.ts';
import { UserError } from '../../../lib/util/user-error.ts';
import { isOver, say, shown } from './print.ts';
import { ADVICE, ANSWER, QUESTION, reflectionOn, SKILL_NAME } from './script.ts';

/** The demo's second part: the fix becomes a skill, and the next run loads it. Throws unless it does. */
export async function showLearning(
  { github, model, runner }: { github: SimulatedGitHub; model: ScriptedModel; runner: RunnerName },
  repository: SimulatedRepository,
): Promise<void> {
  async function command(subject: SimulatedIssue, text: string, script: Step[]): Promise<string> {
    model.script(script);
    const known = subject.comments.length;
    say(`maintainer comments ${text}`);
    await subject.comment('maintainer', text);
    const status = await github.until(() => subject.comments[known + 1], "Lathe's reply");
    await github.until(() => isOver(status), 'the result', 300_000);
    say('Lathe replies', shown(status));
    return status.body;
  }

  const [fixed] = repository.pullRequests;
  const [run = ''] = /run_[\w-]+/.exec(await repository.git('log', '--format=%s', 'lathe')) ?? [];
  if (!fixed) throw new UserError('The demo failed: there is no pull request.');
  say('maintainer merges pull request #1');
  await fixed.merge('maintainer');
  await command(fixed, '/lathe learn', [{ expect: [run], finish: reflectionOn(run) }]);
  const proposal = repository.pullRequests[1];
  if (!proposal) throw new UserError('The demo failed: no skill was proposed.');
  say(
    `Lathe opens pull request #${proposal.number}, "${proposal.title}"`,
    shown({ body: proposal.body ?? '' }),
  );
  say(
    'Its SKILL.md',
    String(await repository.read(await proposal.headSha(), `${SKILLS}/${SKILL_NAME}/SKILL.md`)),
  );
  say('maintainer reads it, and merges it');
  await proposal.merge('maintainer');

  const issue = await repository.openIssue({
    author: 'writer',
    title: 'Add percentile',
    body: 'Like median.',
  });
  say(`writer opens issue #${issue.number}, "Add percentile"`);
  const { skillUse } = specOf(runner);
  const load: Step =
    skillUse === 'manifest'
      ? { shell: `cat .agents/skills/${SKILL_NAME}/SKILL.md` }
      : { tool: 'Skill', input: { skill: SKILL_NAME } };
  const reply = await command(issue, `/lathe ask ${QUESTION}`, [
    { ...load, expect: [`- ${SKILL_NAME} [project]`] },
    { finish: { status: 'done', summary: ANSWER } },
  ]);
  const [, commit = '', path] = /\/tree\/(\w{40})\/(\S+)\)/.exec(reply) ?? [];
  const { skills } = JSON.parse(String(await repository.read(commit, `${path}/summary.json`)));
  const wasLoaded =
    skillUse === 'unseen' ? reply.includes(ADVICE) : model.requests.at(-1)?.text.includes(ADVICE);
  if (!wasLoaded) throw new UserError('The demo failed: the next run did not load the skill.');
  say(
    'That run loaded the skill',
    skillUse === 'unseen' ? undefined : `summary.json: "skills": ${JSON.stringify(skills)}`,
  );
}
