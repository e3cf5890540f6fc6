import { join } from 'node:path';
import { type Clone, ORIGIN, WORKSPACES_FOLDER } from '../../../lib/local/clone/clone.ts';
import { addHelperSkill, checkoutWantingSkill, SKILL_HOMES } from '../../../lib/local/init/helper-skill.ts';
import { initialise } from '../../../lib/local/init/init.ts';
import { MAIN } from '../../../lib/local/init/new-project.ts';
import type { Invocation } from './invocation.ts';
import { columns, indented } from './layout.ts';
import type { Screen } from './screen.ts';

const BRANCH_WAS = { created: 'a new branch', adopted: `taken from ${ORIGIN}`, there: 'as it was' };

/** `lathe init` */
export async function init({ place, screen, settings }: Invocation): Promise<void> {
  const { clone, isNewProject, branch, branchWas } = await initialise(place, await settings(), screen);
  const folder = (name: string): string => screen.path(join(clone.root, name));
  const folders = [
    ...(isNewProject ? [[folder(MAIN), 'your code']] : []),
    [
      screen.path(clone.controlFolder),
      `the harness and the archive of runs, on ${branch}, ${BRANCH_WAS[branchWas]}`,
    ],
    [folder(WORKSPACES_FOLDER), 'where agents work'],
  ];
  screen.print(isNewProject ? 'Started a project.' : 'Lathe is set up.', 'bold');
  screen.print(indented(columns(folders)));
  if (screen.hasTerminal) await offerHelperSkill(screen, clone);
  screen.print('\nNext: lathe task "<what you want done>"');
}

async function offerHelperSkill(screen: Screen, clone: Clone): Promise<void> {
  const checkout = await checkoutWantingSkill(clone);
  if (!checkout) return;
  const choices = [
    ...SKILL_HOMES.map(
      ({ agent, folder, skills }) => `${agent} (${skills.map((name) => `${folder}/${name}`).join(', ')})`,
    ),
    'skip',
  ];
  screen.print('\nAdd a skill that teaches your own agent to use `lathe`? Nothing else is added.');
  screen.print(indented(choices.map((choice, index) => `${index + 1}) ${choice}`).join('\n')));
  let typed: string | undefined;
  do typed = (await screen.ask('1, 2 or 3 [3]:'))?.normalize('NFKC');
  while (typed && !choices[Number(typed) - 1]);
  const home = SKILL_HOMES[Number(typed) - 1];
  if (!home) return;
  for (const folder of await addHelperSkill(checkout, home)) screen.print(`Added ${screen.path(folder)}.`);
}
