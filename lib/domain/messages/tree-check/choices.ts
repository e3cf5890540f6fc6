import { type Excerpt, excerpt } from '../../outcome/excerpt.ts';
import type { Choices } from '../../outcome/tree-check.ts';
import { leftOutLine } from '../result/services.ts';

/** A list for a comment or a terminal. */
export interface Section {
  title: string;
  lines: Excerpt<string>;
}

/** Sets off the repository's words from Lathe's. */
export type Quote = (text: string) => string;

const ORIGINS = { worker: 'already on the machine', installed: 'installed by Lathe', missing: 'missing' };

/** Each choice with its reason, in a line. */
export function choiceSections(choices: Choices, quote: Quote): Section[] {
  const { projects, tools, services, variables, setup, checks, leftOut, allowedHosts } = choices;
  const from = ({ because }: { because: string }): string => `from ${quote(because)}`;
  const lists = {
    Projects: projects.map((each) => `${quote(each.name)}, with ${each.manager}, ${from(each)}`),
    Programs: tools.map((tool) => toolLine(tool, quote)),
    Services: services.map((each) => `${quote(each.name)}, ${from(each)}`),
    Variables: variables.map((each) => `${quote(`${each.name}=${each.value}`)}, ${from(each)}`),
    Setup: setup.map((each) => `${quote(each.run)}, ${from(each)}`),
    Checks: checks.map((each) => `${quote(each.run)} (${each.kind}), ${from(each)}`),
    'Allowed hosts': allowedHosts.map(quote),
    'Left out': leftOut.map((each) => leftOutLine(each, quote)),
  };
  const whenEmpty: Record<string, string> = {
    Projects: 'none found',
    Setup: 'nothing to install',
    Checks: 'none',
  };
  return Object.entries(lists).flatMap(([title, lines]) => {
    const shown = lines.length > 0 ? lines : [whenEmpty[title] ?? []].flat();
    return shown.length > 0 ? { title, lines: excerpt(shown) } : [];
  });
}

function toolLine(tool: Choices['tools'][number], quote: Quote): string {
  const { program, folder, version, origin, asked, isStandIn, because } = tool;
  const name = quote(version ? `${program} ${version}` : program) + (folder ? ` in ${quote(folder)}` : '');
  const wish = asked
    ? `${quote(because)} asks for ${quote(asked.version)}`
    : `any version, for ${quote(because)}`;
  const unmet = isStandIn ? ', which could not be had' : '';
  return `${name}${origin ? `, ${ORIGINS[origin]}` : ''}: ${wish}${unmet}`;
}
