import { z } from 'zod';
import { bySeverity, Finding, Severity } from '../../domain/outcome/finding.ts';

const MAX_FINDINGS = 100;

/** Stands for an invalid line number. A mistake in where a finding points must not cost the whole review. */
const NO_LINE = 0;
const lineNumber = z.number().nullish().catch(NO_LINE);

/** A finding as the agent is asked for it. */
export const ReportedFinding = z.object({
  severity: Severity.describe(
    'blocker: must not be merged. major: a real fault. minor: worth mending. nit: a matter of taste.',
  ),
  title: z.string().describe('The fault, in one line.'),
  detail: z.string().describe('What goes wrong, when, and how to mend it, in Markdown.'),
  path: z.string().nullish().catch(null).describe("The file, from the repository's root."),
  line: lineNumber.describe('The first line that it concerns, from 1, in the file as it is now.'),
  endLine: lineNumber.describe('The last line, if it concerns several.'),
  suggestion: z
    .string()
    .nullish()
    .describe('Only for a complete fix: the exact text that replaces those lines, indented, with no fence.'),
});
type ReportedFinding = z.infer<typeof ReportedFinding>;

/** Keeps the most severe findings, in the agent's order, and says in the summary if there were more. */
export function review(
  summary: string,
  reported: ReportedFinding[],
): { summary: string; findings: Finding[] } {
  const kept = new Set(reported.toSorted(bySeverity).slice(0, MAX_FINDINGS));
  const findings = reported.filter((finding) => kept.has(finding)).map(placed);
  if (reported.length <= MAX_FINDINGS) return { summary, findings };
  const note = `Only the ${MAX_FINDINGS} most severe of ${reported.length} findings are shown.`;
  return { summary: `${note}\n\n${summary}`, findings };
}

/** A suggestion replaces lines, so it goes when they do. */
function placed({ path, line, endLine, suggestion, ...said }: ReportedFinding): Finding {
  if (!path) return said;
  const inFile = { ...said, path: path.replace(/^\.\//, '') };
  if (!line || (endLine ?? line) < line) return inFile;
  const given = Object.entries({ line, endLine, suggestion }).filter(([, value]) => value != null);
  return Finding.safeParse({ ...inFile, ...Object.fromEntries(given) }).data ?? inFile;
}
