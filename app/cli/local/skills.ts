import { moment } from '../../../lib/domain/messages/text/format.ts';
import { cut, oneLine } from '../../../lib/domain/messages/text/markdown.ts';
import type { SkillReport } from '../../../lib/domain/outcome/library.ts';
import { reportSkills } from '../../../lib/features/skills/usage/report.ts';
import { Control } from '../../../lib/local/clone/control.ts';
import { UserError } from '../../../lib/util/user-error.ts';
import type { Invocation } from './invocation.ts';
import { columns, indented } from './layout.ts';
import type { Screen } from './screen.ts';

const HEADING = ['Skill', 'State', 'Requests', 'Loads', 'Views', 'Updates', 'Verdict', 'Description'];

/** `lathe skills list` */
export async function list(at: Invocation, { json }: { json?: boolean }): Promise<void> {
  const skills = await skillsOf(at);
  const rows = skills.map(({ name, state, use, verdict, description }) => [
    ...[oneLine(name), state],
    ...[use.offered, use.loads, use.views, use.updates].map(String),
    ...[verdict, cut(oneLine(description), 72)],
  ]);
  if (json) at.screen.json(skills);
  else if (rows.length > 0) at.screen.print(columns([HEADING, ...rows]));
  else at.screen.note('There is no skill yet. `lathe learn` proposes some.');
}

/** `lathe skills show` */
export async function show(at: Invocation, name: string, { json }: { json?: boolean }): Promise<void> {
  const { screen } = at;
  // A live skill comes after an archived one of its name.
  const skill = (await skillsOf(at)).findLast((each) => each.name.normalize() === name.normalize());
  if (!skill) throw new UserError(`There is no skill named ${name}. \`lathe skills list\` lists them.`);
  if (json) screen.json(skill);
  else printSkill(screen, skill);
}

function printSkill(screen: Screen, skill: SkillReport): void {
  const ledger = skill.ledger.flatMap(({ at, action, reason, evidence, run }) => [
    `${moment(new Date(at))}  ${action}  ${oneLine(reason)}`,
    indented(`${run ? `${run}: ` : ''}${oneLine(evidence)}`),
  ]);
  screen.print(columns(factsOf(skill)));
  for (const [title, text] of Object.entries({ 'SKILL.md': skill.manifest, Ledger: ledger.join('\n') })) {
    if (!text) continue;
    screen.print(`\n${title}`, 'bold');
    screen.print(indented(text));
  }
}

function factsOf({ state, use, maturity, outcomes, verdict, eval: id }: SkillReport): string[][] {
  const share = ({ succeeded, runs }: typeof outcomes.with): string =>
    `${succeeded} of ${runs} run(s) succeeded`;
  return [
    ['State', state === 'probation' ? `${state}, for ${maturity - use.offered} more request(s)` : state],
    [
      'Use',
      `${use.offered} request(s), ${use.loads} load(s), ${use.views} view(s), ${use.updates} update(s)`,
    ],
    ['Loaded', share(outcomes.with)],
    ['Not loaded', share(outcomes.without)],
    ['Verdict', id ? `${verdict}, by the eval ${id}` : verdict],
  ];
}

async function skillsOf({ place, settings }: Invocation): Promise<SkillReport[]> {
  const control = await Control.open(place);
  return reportSkills(control.clone.gitDir, await control.tip(), (await settings()).learning.layers.project);
}
