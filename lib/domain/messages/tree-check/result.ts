import { excerpt } from '../../outcome/excerpt.ts';
import { failuresIn, KEPT_OUTPUTS, type TreeCheck } from '../../outcome/tree-check.ts';
import { missingText } from '../result/missing-content.ts';
import { blockedText } from '../result/network.ts';
import { startedText } from '../result/services.ts';
import { countText, notVerifiedText } from '../result/tests.ts';
import { verdict } from '../result/verification.ts';
import { duration } from '../text/format.ts';
import { logExcerpt } from '../text/log-excerpt.ts';
import { bullets, code, cut, fenced, paragraphs } from '../text/markdown.ts';
import { choiceSections, leftOutRow } from './choices.ts';
import { type Quote, type Row, type Section, section } from './sections.ts';

/** With these, the whole fits in a comment. */
const MOST = { outputBytes: 4000, quoteBytes: 150, sectionBytes: 3000 };

const quote: Quote = (text) => code(cut(text.trim(), MOST.quoteBytes));

/** The verdict, the results and the choices, as Markdown. */
export function treeCheckText(check: TreeCheck): string {
  return paragraphs(`**${verdictWords(check)}.** ${verdictDetail(check, quote)}`, findingsText(check));
}

/** The same without the verdict. */
export function findingsText(check: TreeCheck): string {
  return paragraphs(
    check.obstacle && fenced(check.obstacle),
    ...resultSections(check, quote).map(sectionText),
    ...failuresIn(check)
      .filter(({ output }) => output)
      .slice(0, KEPT_OUTPUTS)
      .map(({ command, output }) =>
        paragraphs(`The output of ${quote(command)}:`, fenced(logExcerpt(output, MOST.outputBytes))),
      ),
    missingText(check.missingContent, 10),
    blockedText(excerpt(check.blocked), check.choices.allowedHosts),
    ...choiceSections(check.choices, quote).map(sectionText),
  );
}

function sectionText({ title, rows }: Section): string {
  const lines = excerpt(rows.first).first.map((row) => row.filter(Boolean).join(': '));
  const first = lines.filter(
    (_, at) => Buffer.byteLength(lines.slice(0, at + 1).join('')) <= MOST.sectionBytes,
  );
  return `**${title}**\n\n${bullets({ first, total: rows.total }, String)}`;
}

/** As a run would say it, with a capital. */
export function verdictWords(check: Pick<TreeCheck, 'status'>): string {
  return verdict(check).replace(/^./, (first) => first.toUpperCase());
}

export function verdictDetail(check: TreeCheck, quote: Quote): string {
  const { status, notVerifiedBecause, tests, setup, obstacle } = check;
  if (obstacle) return 'Nothing could run.';
  if (notVerifiedBecause) return notVerifiedText(notVerifiedBecause, tests);
  if (status === 'passed') return tests ? countText(tests) : 'The commands passed, and no test was counted.';
  const [first] = failuresIn(check);
  const where = setup.status === 'failed' ? 'In setup, ' : '';
  return first ? `${where}${quote(first.command)} ${first.failure}.` : '';
}

/** Where better settings could help. `command` is how this reader asks for them. */
export function checkHint({ status }: TreeCheck, command: string): string | undefined {
  if (status === 'passed') return undefined;
  return `If the settings are at fault, ${code(command)} has an agent work them out for the default branch.`;
}

/** How each command ended, and the tests that failed. */
export function resultSections(check: TreeCheck, quote: Quote): Section[] {
  const { first = [], total } = check.failedTests ?? {};
  return [
    ...section('Results', [
      ...serviceRows(check, quote),
      ...setupRows(check, quote),
      ...check.results.map((each) => resultRow(each, quote)),
    ]),
    ...section(
      'Failed tests',
      first.map(({ name }) => [quote(name)]),
      total,
    ),
  ];
}

function serviceRows({ setup, choices }: TreeCheck, quote: Quote): Row[] {
  const { started = [], leftOut = [] } = setup.services ?? {};
  const unforeseen = leftOut.filter(({ what }) => !choices.leftOut.some((each) => each.what === what));
  const logRows = (log?: string): Row[] =>
    log
      ?.split('\n')
      .slice(-3)
      .map((line) => [quote(line)]) ?? [];
  return [
    ...started.map((server): Row => [startedText([server]), 'started']),
    ...unforeseen.flatMap((each) => [leftOutRow(each, quote), ...logRows(each.log)]),
  ];
}

function setupRows({ setup }: TreeCheck, quote: Quote): Row[] {
  if (setup.status === 'failed') return [resultRow(setup.failed, quote)];
  if (setup.unready)
    return setup.unready.map(({ project }) => [
      quote(project),
      'could not be set up, so its checks did not run',
    ]);
  if (setup.status === 'none') return [];
  return [['Setup', setup.status === 'cached' ? 'came from the cache' : 'passed']];
}

function resultRow(result: TreeCheck['results'][number], quote: Quote): Row {
  const { command, failure = 'passed', ms, holdsNothing } = result;
  const aside = holdsNothing ? ', which alone would not hold a patch' : '';
  return [quote(command), `${failure} in ${duration(ms)}${aside}`];
}
