import { FLAWS, proofText } from '../../../../lib/domain/messages/setup.ts';
import { logExcerpt } from '../../../../lib/domain/messages/text/log-excerpt.ts';
import { oneLine } from '../../../../lib/domain/messages/text/markdown.ts';
import { choiceSections } from '../../../../lib/domain/messages/tree-check/choices.ts';
import { resultSections } from '../../../../lib/domain/messages/tree-check/result.ts';
import type { RunReport } from '../../../../lib/domain/outcome/report.ts';
import { failuresIn, type TreeCheck } from '../../../../lib/domain/outcome/tree-check.ts';
import { flawIn, type Trials } from '../../../../lib/domain/outcome/trials.ts';
import { indented } from '../layout.ts';
import { bare, quote, rowLines } from './print.ts';

const OUTPUT_BYTES = 2000;

/** The last settings that `lathe setup` tried, and what came of them, as sections of lines. */
export function trialSections({ files }: RunReport, { present, last: tried }: Trials): string[][] {
  const last = files.total > 0 ? tried : undefined;
  const check = last ? last.check : present;
  const flaw = flawIn(check);
  const proof = last ? proofText(present, last) : 'The present settings verify the default branch.';
  return [
    last ? ['The settings:', indented(last.settings.trimEnd())] : [],
    ...(check ? findingSections(check) : [last?.problems ?? []]),
    [flaw ? FLAWS[flaw].text : proof],
  ];
}

function findingSections(check: TreeCheck): string[][] {
  const [failed] = failuresIn(check);
  return [
    ...[...choiceSections(check.choices, bare), ...resultSections(check, bare)].map((section) => [
      `${oneLine(section.title)}:`,
      ...rowLines(section),
    ]),
    check.blocked.map(({ host }) => `Lathe blocked ${host}.`),
    check.obstacle ? [check.obstacle] : [],
    failed?.output
      ? [`The output of ${quote(failed.command)}:`, indented(logExcerpt(failed.output, OUTPUT_BYTES))]
      : [],
  ];
}
