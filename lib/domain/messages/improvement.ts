import type { Improvement } from '../outcome/report.ts';
import { cut, fenced, paragraphs } from './text/markdown.ts';
import { quoted } from './text/quoted.ts';

/** `summary.md` of an improvement. */
export function improvementPage(
  improvement: Improvement,
  about: { runId: string; requester: string; input: { instructions: string } },
): string {
  return `${paragraphs(
    `# Improvement ${about.runId}`,
    `Requested by ${about.requester}${about.input.instructions ? ':' : '.'}`,
    about.input.instructions && fenced(cut(about.input.instructions, 2000)),
    improvementText(improvement),
    'To roll it back, run `git apply --reverse` on the `changes.patch` beside this file.',
  )}\n`;
}

export function improvementText({ hypothesis, rollback }: Improvement): string {
  return paragraphs(
    '**Hypothesis**',
    quoted(hypothesis),
    '**When to roll back**',
    rollback ? quoted(rollback) : 'The agent named no condition.',
  );
}

/** The first line of a page's hypothesis, or of a page in some other form. */
export function hypothesisIn(page: string): string {
  const start = page.split(/^\*\*Hypothesis\*\*$/m).at(-1) ?? '';
  return /^[>#\s]*(.*)/.exec(start)?.[1] ?? '';
}
