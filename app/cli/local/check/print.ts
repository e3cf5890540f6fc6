import type { PolicyTrouble } from '../../../../lib/domain/messages/policy.ts';
import { MISNAMED_POLICY } from '../../../../lib/domain/messages/policy.ts';
import { missingNotes } from '../../../../lib/domain/messages/result/missing-content.ts';
import { allowingLine, blockedBecause } from '../../../../lib/domain/messages/result/network.ts';
import { logExcerpt } from '../../../../lib/domain/messages/text/log-excerpt.ts';
import { oneLine } from '../../../../lib/domain/messages/text/markdown.ts';
import { choiceSections } from '../../../../lib/domain/messages/tree-check/choices.ts';
import {
  checkHint,
  resultSections,
  verdictDetail,
  verdictWords,
} from '../../../../lib/domain/messages/tree-check/result.ts';
import { type Section, section } from '../../../../lib/domain/messages/tree-check/sections.ts';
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

/** A longer subject would push the other rows' remarks off the screen. */
const WIDEST_SUBJECT = 56;

/** For a command within a sentence. */
export const quote = (command: string): string => `\`${oneLine(command.trim())}\``;

/** In a row, the columns set it off. A command that is a block in YAML ends with a line end. */
export const bare = (text: string): string => text.trim();

export function printChoices(screen: Screen, choices: Choices): void {
  screen.rest();
  for (const each of choiceSections(choices, bare)) printSection(screen, each);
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
  const sections = [
    ...resultSections(check, bare),
    ...section(
      'Missing from the checkout',
      missingNotes(missingContent).map((note) => [note]),
    ),
    ...section(
      'Blocked hosts',
      blocked.map((each) => [each.host, blockedBecause(each)]),
    ),
  ];
  for (const each of sections) printSection(screen, each);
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

export function rowLines({ rows }: Section): string[] {
  const widths = rows.first.map(([subject, remark]) => (remark ? subject.length : 0));
  const width = Math.max(0, ...widths.filter((each) => each <= WIDEST_SUBJECT));
  return listed(rows, ([subject, remark]) => (remark ? `${subject.padEnd(width)}   ${remark}` : subject));
}

function printSection(screen: Screen, shown: Section): void {
  // It may name a file, and that name may have a line end.
  screen.print(oneLine(shown.title), 'bold');
  screen.print(rowLines(shown).join('\n'));
}
