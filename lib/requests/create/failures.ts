import { setImmediate } from 'node:timers/promises';
import { digestOf, GAP } from '../../domain/context/log-digest.ts';
import type { Failure } from '../../domain/context/material.ts';
import { readableLog } from '../../domain/messages/text/log-excerpt.ts';
import { cut, oneLine, paragraphs } from '../../domain/messages/text/markdown.ts';
import type { FailedCheck, RepositoryClient } from '../../infra/github/github.ts';
import type { CommentFilter } from './comment-filter.ts';

/** Of one step's output, or of one check's annotations. */
const REPORT_BYTES = 64_000;

/** The cause of each check that has failed on the commit. */
export async function failuresOn(
  sha: string,
  client: RepositoryClient,
  commentFilter: CommentFilter,
): Promise<Failure[]> {
  const { checks, leftOut } = await client.failedChecks(sha);
  const failures: Failure[] = [];
  const lacking = new Map<string, string[]>();
  for (const check of checks) {
    const name = oneLine(await commentFilter.literal(check.name));
    const reports = await reportsOf(check, commentFilter, `checks of ${sha}`);
    failures.push({ name, reports });
    const gaps = reports.some(({ text }) => text?.includes(GAP))
      ? ['the lines of its long output that are far from an error']
      : [];
    for (const what of [...check.leftOut, ...gaps]) lacking.set(what, [...(lacking.get(what) ?? []), name]);
  }
  for (const [what, [name = '', ...others]] of lacking) {
    const more = others.length > 0 ? ` and each of ${others.length} more` : '';
    commentFilter.leaveOut(`of the check ${cut(name, 80)}${more}, ${what}`);
  }
  commentFilter.leaveOut(...leftOut);
  return failures;
}

async function reportsOf(
  { failedSteps = [], logs = [], summary, markdown = [], annotations = [], leftOut }: FailedCheck,
  commentFilter: CommentFilter,
  author: string,
): Promise<Failure['reports']> {
  const readable = async (log: string): Promise<string> => {
    // A hundred logs in a row would add up.
    await setImmediate();
    return digestOf(await commentFilter.literal(readableLog(log)), REPORT_BYTES).trim();
  };
  const steps = await Promise.all(
    failedSteps.map(async (step) => `"${oneLine(await commentFilter.literal(step))}"`),
  );
  // A step that may fail, or one inside an action, also marks an error, and then the names cannot be told apart.
  const isMatched = steps.length === logs.length;
  const reports: Failure['reports'] = [];
  if (steps.length > 0 && !isMatched) reports.push({ title: `Failed steps: ${steps.join(', ')}.` });
  for (const [index, log] of logs.entries())
    reports.push({
      title: isMatched ? `Step ${steps[index]} failed:` : 'From its log:',
      text: await readable(log),
    });
  const said = [summary && (await commentFilter.literal(summary))];
  for (const part of markdown) said.push(await commentFilter.visible(part, author));
  if (said.some(Boolean)) reports.push({ title: 'It says:', text: paragraphs(...said) });
  if (annotations.length > 0)
    reports.push({ title: 'Its annotations:', text: await readable(annotations.join('\n')) });
  if (leftOut.length > 0) reports.push({ title: `Left out: ${leftOut.join('; ')}.` });
  return reports.length > 0 ? reports : [{ title: 'It left no output on GitHub.' }];
}
