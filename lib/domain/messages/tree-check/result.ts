import { excerpt } from '../../outcome/excerpt.ts';
import { failuresIn, KEPT_OUTPUTS, type TreeCheck } from '../../outcome/tree-check.ts';
import { missingText } from '../result/missing-content.ts';
import { blockedText } from '../result/network.ts';
import { leftOutLine, startedText } from '../result/services.ts';
import { countText, notVerifiedText } from '../result/tests.ts';
import { verdict } from '../result/verification.ts';
import { duration } from '../text/format.ts';
import { logExcerpt } from '../text/log-excerpt.ts';
import { bullets, code, cut, fenced, paragraphs, plain } from '../text/markdown.ts';
import { choiceSections, type Quote, type Section } from './choices.ts';

/** With these, the whole fits in a comment. */
const MOST = { outputBytes: 4000, quoteBytes: 150, sectionBytes: 3000 };

const quote: Quote = (text) => code(cut(text, MOST.quoteBytes));

/** The verdict, the results and the choices, as Markdown. */
export function treeCheckText(check: TreeCheck): string {
  return paragraphs(`**${verdictWords(check)}.** ${verdictDetail(check, quote)}`, findingsText(check));
}

/** The same without the verdict. */
export function findingsText(check: TreeCheck): string {
  const sectionText = ({ title, lines }: Section): string => {
    const first = lines.first.filter(
      (_, at) => Buffer.byteLength(lines.first.slice(0, at + 1).join('')) <= MOST.sectionBytes,
    );
    return `**${title}**\n\n${bullets({ ...lines, first }, (line) => line)}`;
  };
  return paragraphs(
    check.obstacle && plain(check.obstacle),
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
export function resultSections({ setup, results, failedTests, choices }: TreeCheck, quote: Quote): Section[] {
  const ofSetup = {
    none: [],
    installed: ['Setup passed'],
    cached: ['Setup came from the cache'],
    failed: setup.status === 'failed' ? [resultLine(setup.failed, quote)] : [],
  }[setup.status];
  const unready = setup.unready?.map(
    ({ project }) => `Setup failed for ${quote(project)}, so its checks did not run`,
  );
  const { started = [], leftOut = [] } = setup.services ?? {};
  const ofServices = [
    ...(started.length > 0 ? [`Started ${startedText(started)}`] : []),
    ...leftOut
      .filter(({ what }) => !choices.leftOut.some((each) => each.what === what))
      .flatMap((each) => [leftOutLine(each, quote), ...(each.log?.split('\n').slice(-3).map(quote) ?? [])]),
  ];
  const { first = [], total = 0 } = failedTests ?? {};
  return [
    {
      title: 'Results',
      lines: excerpt([
        ...ofServices,
        ...(unready ?? ofSetup),
        ...results.map((each) => resultLine(each, quote)),
      ]),
    },
    { title: 'Failed tests', lines: { first: first.map(({ name }) => quote(name)), total } },
  ].filter(({ lines }) => lines.total > 0);
}

function resultLine(result: TreeCheck['results'][number], quote: Quote): string {
  const { command, failure = 'passed', ms, holdsNothing } = result;
  const aside = holdsNothing ? '. A run would report that, and hold no patch for it' : '';
  return `${quote(command)} ${failure}, in ${duration(ms)}${aside}`;
}
