import type { LeftOut } from '../../outcome/services.ts';
import type { Choices } from '../../outcome/tree-check.ts';
import { count } from '../text/format.ts';
import { type Quote, type Row, type Section, section } from './sections.ts';

type Tool = Choices['tools'][number];

/** One thing that was chosen, and the file that it comes from. */
interface Choice {
  text: string;
  kind?: string;
  because: string;
}

const ORIGINS = { worker: 'already on the machine', installed: 'installed by Lathe', missing: 'missing' };

/** Each choice with its reason, in a row. */
export function choiceSections(choices: Choices, quote: Quote): Section[] {
  const { projects, services, variables, setup, checks, leftOut, allowedHosts } = choices;

  /** A file that all of them come from is named once, in the title. */
  function sourced(title: string, all: Choice[], whenEmpty?: string): Section[] {
    const [first] = all;
    if (!first) return section(title, whenEmpty ? [[whenEmpty]] : []);
    const from = ({ because }: Choice): string => `from ${quote(because)}`;
    const isShared = all.every(({ because }) => because === first.because);
    return section(
      isShared ? `${title}, ${from(first)}` : title,
      all.map((each) => [quote(each.text), [each.kind, !isShared && from(each)].filter(Boolean).join(', ')]),
    );
  }

  return [
    ...section(
      'Projects',
      projects.length > 0 ? projects.map((each) => projectRow(each, quote)) : [['none found']],
    ),
    ...section('Programs', toolRows(choices, quote)),
    ...sourced(
      'Services',
      services.map((each) => ({ ...each, text: each.name })),
    ),
    ...sourced(
      'Variables',
      variables.map((each) => ({ ...each, text: `${each.name}=${each.value}` })),
    ),
    ...sourced(
      'Setup',
      setup.map((each) => ({ ...each, text: each.run })),
      'nothing to install',
    ),
    ...sourced(
      'Checks',
      checks.map((each) => ({ ...each, text: each.run })),
      'none',
    ),
    ...section(
      'Allowed hosts',
      allowedHosts.map((host) => [quote(host)]),
    ),
    ...section(
      'Left out',
      leftOut.map((each) => leftOutRow(each, quote)),
    ),
  ];
}

export function leftOutRow({ what, why, because }: LeftOut, quote: Quote): Row {
  return [quote(what) + (because ? `, from ${quote(because)}` : ''), why];
}

/** Some managers, such as Go's, have the name of their language. */
function projectRow({ name, manager, because }: Choices['projects'][number], quote: Quote): Row {
  const uses = name.split(' ')[0] === manager ? '' : `, and uses ${manager}`;
  return [quote(name), `has ${quote(because)}${uses}`];
}

/** A program has one row, or else one for each way in which its folders differ. */
function toolRows({ tools, projects }: Choices, quote: Quote): Row[] {
  const keyOf = ({ program, version, origin, asked, isStandIn }: Tool): string =>
    JSON.stringify([program, version, origin, asked?.version, isStandIn]);

  function wishOf({ asked, because, origin, isStandIn }: Tool, alike: Tool[]): string | undefined {
    const others = new Set(alike.map((each) => each.because)).size - 1;
    const file = quote(because);
    if (asked) {
      const who = others > 0 ? `${file} and ${count(others, 'other file')} ask` : `${file} asks`;
      return `${who} for ${quote(asked.version)}${isStandIn ? ', which could not be had' : ''}`;
    }
    if (!projects.some((project) => project.because === because)) return `${file} needs it, in any version`;
    return origin ? undefined : 'any version';
  }

  return [...new Set(tools.map(({ program }) => program))].flatMap((program) => {
    const uses = tools.filter((tool) => tool.program === program);
    return uses.flatMap((tool): Row[] => {
      const alike = uses.filter((each) => keyOf(each) === keyOf(tool));
      if (tool !== alike[0]) return [];
      const { version, origin, folder } = tool;
      const place = folder ? ` in ${quote(folder)}` : ' at the root';
      const more = alike.length > 1 ? ` and ${count(alike.length - 1, 'other folder')}` : '';
      const name = quote(version ? `${program} ${version}` : program);
      const remarks = [origin && ORIGINS[origin], wishOf(tool, alike)];
      return [[alike.length < uses.length ? name + place + more : name, remarks.filter(Boolean).join('; ')]];
    });
  });
}
