import type { PolicyTrouble } from '../../../../lib/domain/messages/policy.ts';
import { MISNAMED_POLICY } from '../../../../lib/domain/messages/policy.ts';
import { missingNotes } from '../../../../lib/domain/messages/result/missing-content.ts';
import { allowingLine, blockedBecause } from '../../../../lib/domain/messages/result/network.ts';
import { logExcerpt } from '../../../../lib/domain/messages/text/log-excerpt.ts';
import { choiceSections, type Section } from '../../../../lib/domain/messages/tree-check/choices.ts';
import {
  checkHint,
  resultSections,
  verdictDetail,
  verdictWords,
} from '../../../../lib/domain/messages/tree-check/result.ts';
import { excerpt } from '../../../../lib/domain/outcome/excerpt.ts';
import { type Choices, failuresIn, type TreeCheck } from '../../../../lib/domain/outcome/tree-check.ts';
import {
  MISNAMED_POLICY_PATH,
  POLICY_PATH,
  problemIn,
} from '../../../../lib/domain/policy/policy-problem.ts';
import { indented, listed } from '../layout.ts';
import type { Screen, Style } from '../screen.ts';

/** Of a build or a linter that holds nothing. */
const BRIEF_BYTES = 2000;

const COLOURS: Record<TreeCheck['status'], Style> = {
  passed: 'green',
  failed: 'red',
  not_verified: 'yellow',
};

/** One word needs no marks around it. */
export const quote = (text: string): string => (/\s/.test(text) ? `\`${text}\`` : text);

export function printChoices(screen: Screen, choices: Choices): void {
  screen.rest();
  for (const section of choiceSections(choices, quote)) printSection(screen, section);
}

/** The verdict comes last, where the eye is. */
export function printResult(screen: Screen, check: TreeCheck): void {
  const { status, obstacle, blocked, missingContent } = check;
  screen.rest();
  for (const { command, output, holdsNothing } of failuresIn(check).toReversed()) {
    if (!output.trim()) continue;
    screen.print(`\nThe output of ${quote(command)}`, 'bold');
    screen.print(indented(holdsNothing ? logExcerpt(output, BRIEF_BYTES) : output));
  }
  if (!obstacle) screen.print('');
  const hosts = blocked.map((each) => `${each.host} ${blockedBecause(each)}`);
  const sections = [
    ...resultSections(check, quote),
    { title: 'Missing from the checkout', lines: excerpt(missingNotes(missingContent)) },
    { title: 'Blocked hosts', lines: excerpt(hosts) },
  ];
  for (const section of sections) if (section.lines.total > 0) printSection(screen, section);
  const line = allowingLine(blocked, check.choices.allowedHosts);
  if (line) screen.print(`To allow those that you trust, put this in ${POLICY_PATH}:\n${indented(line)}`);
  for (const note of [obstacle, checkHint(check, 'lathe setup')]) if (note) screen.print(`\n${note}`);
  screen.print('');
  screen.print(`${verdictWords(check)}. ${verdictDetail(check, quote)}`, COLOURS[status]);
}

export function printTrouble(screen: Screen, trouble: PolicyTrouble): void {
  for (const line of troubleLines(trouble)) screen.fail(line);
}

export function troubleLines(trouble: PolicyTrouble): string[] {
  switch (trouble.kind) {
    case 'invalid':
      return trouble.problems.map((problem) => problemIn(POLICY_PATH, problem));
    case 'misnamed':
      return [`${MISNAMED_POLICY_PATH}: ${MISNAMED_POLICY}`];
    case 'unreadable':
      return [`${POLICY_PATH} cannot be read: ${trouble.reason}`];
  }
}

function printSection(screen: Screen, { title, lines }: Section): void {
  screen.print(title, 'bold');
  screen.print(listed(lines, (line) => line).join('\n'));
}
