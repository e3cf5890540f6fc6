import { stripVTControlCharacters } from 'node:util';
import type { Redactor } from '../../../util/redact/redactor.ts';
import { normalise } from '../../commands/markdown-ranges.ts';
import { cut } from './markdown.ts';

const MAX_LINE_BYTES = 1000;
/** An error's message may go on below its marker. */
const MAX_ERROR_LINES = 20;
/** More than a megabyte of an Actions log has, since each starts with a timestamp. */
const MAX_LINES = 40_000;
const LEFT_OUT = '[Earlier lines were left out.]';

const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const GROUP_START = /^(?:##\[group\]|::group::)/;
const GROUP_END = /^(?:##\[endgroup\]|::endgroup::)/;
export const CLEAN_UP: RegExp = /^(?:Post job cleanup\.|Cleaning up orphan processes)$/;

export async function redactedExcerpt(log: string, maxBytes: number, redactor: Redactor): Promise<string> {
  // Before, since a secret that is cut is not found. After, since colour codes may have split one.
  return redactor.redact(logExcerpt(await redactor.redact(log), maxBytes));
}

export function withoutTimestamp(line: string): string {
  return line.replace(TIMESTAMP, '');
}

/** All of a log, as it read on the screen. Redact it afterwards: colour codes may have split a secret. */
export function readableLog(log: string): string {
  return log
    .split('\n')
    .map(asShown)
    .filter((line) => !GROUP_END.test(line))
    .map((line) => line.replace(GROUP_START, ''))
    .join('\n')
    .replace(/\n{3,}/g, '\n\n');
}

/** The end of a failed job's log, in whole lines. Redact it first: a secret in a shortened line is not found. */
export function logExcerpt(log: string, maxBytes: number): string {
  const all = log.split('\n').slice(-MAX_LINES).map(asShown);
  const lines = all
    .slice(0, endOfFailure(all))
    .filter((line) => !GROUP_END.test(line))
    .map((line) => cut(line.replace(GROUP_START, ''), Math.min(MAX_LINE_BYTES, Math.floor(maxBytes / 2))));
  const whole = lines
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/^\n+|\n+$/g, '');
  return Buffer.byteLength(whole) <= maxBytes ? whole : lastLines(whole, maxBytes);
}

/** What a terminal would leave on the screen: a carriage return starts the line anew. */
function asShown(line: string): string {
  const drafts = stripVTControlCharacters(withoutTimestamp(line)).split('\r');
  return normalise(drafts.findLast((draft) => draft && normalise(draft).trim()) ?? '').trimEnd();
}

function endOfFailure(lines: string[]): number {
  const error = lines.findLastIndex((line) => line.startsWith('##[error]'));
  const isPastFailure = (line: string, index: number): boolean =>
    CLEAN_UP.test(line) || (error >= 0 && (line.startsWith('##[') || index >= error + MAX_ERROR_LINES));
  const end = lines.findIndex((line, index) => index > error && isPastFailure(line, index));
  return end < 0 ? lines.length : end;
}

function lastLines(text: string, maxBytes: number): string {
  const room = maxBytes - LEFT_OUT.length;
  if (room < 0) return '';
  const bytes = Buffer.from(text);
  const lineEnd = bytes.indexOf('\n', bytes.length - room);
  return lineEnd < 0 ? LEFT_OUT : LEFT_OUT + bytes.subarray(lineEnd).toString();
}
