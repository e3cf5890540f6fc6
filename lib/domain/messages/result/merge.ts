import type { RunReport } from '../../outcome/report.ts';
import { shortSha } from '../text/format.ts';

/** What is said of a merge of the base, on GitHub and in a terminal. `name` sets a name apart from the text. */
export function mergeSentences(
  { outcome, merge }: RunReport,
  base: string,
  name: (text: string) => string = String,
): string | undefined {
  const merged = 'merged' in outcome ? outcome.merged : undefined;
  if (!merged) return undefined;
  const merges = `It merges ${name(shortSha(merged))} of ${name(merge?.branch ?? base)}.`;
  if (merge?.isGitsOwn) return `${merges} Git had no conflict, and no agent ran.`;
  const { first = [], total = 0 } = merge?.conflicts ?? {};
  const few = first.slice(0, 10).map(name);
  const files = new Intl.ListFormat('en').format([
    ...few,
    ...(total > few.length ? [`${total - few.length} more`] : []),
  ]);
  const resolved = total > 0 ? ` The agent resolved the conflicts in ${files}.` : '';
  return `${merges}${resolved} Only what differs from git's own merge is shown.`;
}
