import type { ServicesReport } from '../../outcome/services.ts';
import { code, cut, fenced, list, paragraphs, plain } from '../text/markdown.ts';

const SHOWN = 10;
const REASON_BYTES = 500;

/** Such as `postgres 16.4, redis 8.2.1`. */
export function startedText({ started }: ServicesReport): string {
  return started
    .map(({ name, version, wanted }) => `${name} ${version}${wanted ? ` in place of ${wanted}` : ''}`)
    .join(', ');
}

export function leftOutText(
  report: ServicesReport | undefined,
  { isBrief = false } = {},
): string | undefined {
  const shown = report?.leftOut.slice(0, isBrief ? 3 : SHOWN) ?? [];
  if (shown.length === 0) return undefined;
  return paragraphs(
    '**Left out of the sandbox**',
    list(shown.map(({ what, why }) => `${code(cut(what, 100))} ${plain(cut(why, REASON_BYTES))}`)),
    ...shown.map(({ what, log }) => !isBrief && log && `The log of ${code(what)}:\n\n${fenced(log)}`),
  );
}

export function serviceNotesOf(report: ServicesReport | undefined): string[] {
  return (
    report?.leftOut.map(({ what, why, log }) => [`${what} ${why}`, log].filter(Boolean).join('\n')) ?? []
  );
}
