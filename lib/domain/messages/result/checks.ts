import { failuresIn, type Verification } from '../../outcome/verification.ts';
import { defused } from '../commit/defuse.ts';
import { code, cut } from '../text/markdown.ts';
import { WHY_NOT_VERIFIED } from './tests.ts';

const IN_ONE_LINE = 4;

/** Commands or projects, in a sentence. */
export function namesText(names: string[], most: number, total: number = names.length): string {
  const shown = names.slice(0, most).map((name) => code(cut(name, 100)));
  return [...shown, ...(total > shown.length ? [`${total - shown.length} more`] : [])].join(', ');
}

export function passedIn({ results }: Verification): string[] {
  return results.filter(({ failure }) => !failure).map(({ command }) => command);
}

/** Which checks ran, in one line of a pull request's description. That may become a commit's message. */
export function checksLine(verification: Verification): string {
  const { notVerifiedBecause, oldFailures = [], untested, notRun } = verification;
  const sentence = (lead: string, names: string[] = [], total?: number): string | false =>
    names.length > 0 &&
    `${lead}: ${namesText(
      names.map((name) => defused(name)),
      IN_ONE_LINE,
      total,
    )}.`;
  return [
    notVerifiedBecause && WHY_NOT_VERIFIED[notVerifiedBecause],
    sentence(
      'Failed',
      failuresIn(verification).map(({ command }) => command),
    ),
    sentence('Passed', passedIn(verification)),
    sentence(
      'Fails without the patch too',
      oldFailures.map(({ command }) => command),
    ),
    sentence('No test was seen for', untested?.first, untested?.total),
    sentence(
      'Not run',
      notRun?.first.map(({ name }) => name),
      notRun?.total,
    ),
  ]
    .filter(Boolean)
    .join(' ');
}
