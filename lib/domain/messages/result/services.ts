import { excerpt } from '../../outcome/excerpt.ts';
import type { RunReport } from '../../outcome/report.ts';
import type { LeftOut, ServicesReport } from '../../outcome/services.ts';
import { POLICY_PATH } from '../../policy/policy-problem.ts';
import { bullets, code, cut, fenced, paragraphs } from '../text/markdown.ts';

const SHOWN = 10;

type Work = Pick<RunReport, 'verification' | 'setup'>;

/** A run with no agent has them only for its checks. */
export function servicesOf({ verification, setup }: Work): ServicesReport {
  return verification?.services ?? setup?.services ?? { started: [], leftOut: [] };
}

/** Tests that skip themselves where there is no server may have begun to run, and to fail. */
export function guessedServicesText({ verification }: Work): string | undefined {
  const guessed = verification?.services?.started.find(({ because }) => because !== POLICY_PATH);
  if (!guessed || verification?.withoutPatch !== 'failed') return undefined;
  return `Lathe started ${guessed.name}, since ${code(cut(guessed.because, 150))} has it. If the checks pass only without it, set \`services: []\` in ${code(POLICY_PATH)}.`;
}

/** Such as `postgres 16.4, redis 8.2.1`. */
export function startedText(started: ServicesReport['started']): string {
  return started
    .map(({ name, version, wanted }) => `${name} ${version}${wanted ? ` in place of ${wanted}` : ''}`)
    .join(', ');
}

export function leftOutLine({ what, why, because }: LeftOut, quote: (text: string) => string): string {
  return `${quote(what)}${because ? `, from ${quote(because)},` : ''} ${why}`;
}

export function absentServicesText(report: ServicesReport | undefined, isBrief = false): string | undefined {
  const { first, total } = excerpt(report?.leftOut ?? []);
  if (total === 0) return undefined;
  const shown = first.slice(0, isBrief ? 3 : SHOWN);
  const quote = (text: string): string => code(cut(text, 150));
  return paragraphs(
    '**Left out of the sandbox**',
    bullets({ first: shown, total }, (each) => leftOutLine(each, quote)),
    ...shown.map(({ what, log }) => !isBrief && log && `About ${quote(what)}:\n\n${fenced(log)}`),
  );
}

/** The same as plain text. */
export function absentServiceNotes({ leftOut }: ServicesReport): string[] {
  return leftOut.map((each) => [leftOutLine(each, String), each.log].filter(Boolean).join('\n'));
}
