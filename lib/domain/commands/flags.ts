import { MODEL_NAME, RUNNER_NAMES } from '../../util/settings/runner-names.ts';
import { suggest } from '../../util/suggest.ts';
import type { Flags } from '../intent/intent.ts';
import { parseDollars } from '../messages/text/format.ts';
import { MAX_TRIALS } from '../outcome/evaluation.ts';
import type { Parsed } from './command.ts';
import { blot, locateNodes } from './markdown-ranges.ts';

const SWITCHES = ['--fresh', '--yes'];
export const FLAGS: readonly string[] = ['--runner', '--model', '--budget', '--trials', ...SWITCHES];

// Phones and word processors turn `--` into a dash and straight quotes into curly ones. An IME makes all of it wide.
const LEADING_FLAG = /^\s*(?:[\p{Pd}−ー]{2}|[–—])([a-zａ-ｚ][\wａ-ｚ-]*)/iu;
const VALUE = /^(?:[=＝]|[^\S\n]+)((?![\p{Pd}−ー]{2}|[–—])[^\s、。]+)/u;
const PUNCTUATION = /^[,.:;、。，：]/;
const QUOTES = /^["'`“”‘’]+|["'`“”‘’,]{1,9}$/g;
const LATER_FLAG =
  /(?:(?<=\s)[\p{Pd}−]|(?<![\w\p{Pd}])[\p{Pd}−ー]{2})(?:runner|model|budget|fresh|yes)(?![\w-])/iu;

/** Splits the flags that follow a command from the instructions that follow them. */
export function parseFlags(text: string): Parsed<{ flags: Flags; instructions: string }> {
  const seen = new Set<string>();
  let flags: Flags = {};
  let rest = text;
  for (let match = LEADING_FLAG.exec(rest); match; match = LEADING_FLAG.exec(rest)) {
    const name = `--${match[1]?.normalize('NFKC').toLowerCase()}`;
    const after = rest.slice(match[0].length);
    if (seen.has(name)) return { mistake: { kind: 'repeated-flag', typed: name } };
    if (SWITCHES.includes(name) && /^[=＝]/.test(after))
      return { mistake: { kind: 'needless-value', typed: name } };
    // The word after a switch is no value, but the start of the instructions.
    const value = SWITCHES.includes(name) ? undefined : VALUE.exec(after);
    const flag = parseFlag(name, value?.[1]?.normalize('NFKC').replace(QUOTES, ''));
    if ('mistake' in flag) return flag;
    seen.add(name);
    flags = { ...flags, ...flag.ok };
    rest = after.slice(value?.[0].length).replace(PUNCTUATION, '');
  }
  // Meant for Lathe, or part of the instructions? A wrong guess could lift a budget.
  const misplaced = laterFlagIn(rest);
  if (misplaced) return { mistake: { kind: 'misplaced-flag', typed: misplaced } };
  return { ok: { flags, instructions: rest.trim() } };
}

/** One of Lathe's flags in the words that follow a command, outside code and quotes. */
export function laterFlagIn(rest: string): string | undefined {
  // The underscore stands for the command, so that the first line is read as a continuation.
  const text = `_${rest}`;
  const quoting = locateNodes(text).filter(({ node }) =>
    ['code', 'inlineCode', 'blockquote'].includes(node.type),
  );
  return LATER_FLAG.exec(blot(text, quoting).normalize('NFKC'))?.[0];
}

function parseFlag(name: string, value: string | undefined): Parsed<Flags> {
  if (SWITCHES.includes(name)) return { ok: { [name.slice(2)]: true } };
  if (!FLAGS.includes(name)) {
    return { mistake: { kind: 'unknown-flag', typed: name, suggestion: suggest(name, FLAGS) } };
  }
  if (!value) return { mistake: { kind: 'missing-value', typed: name } };
  if (name === '--runner') return parseRunner(value.toLowerCase());
  if (name === '--trials') return parseTrials(value);
  return name === '--model' ? parseModel(value) : parseBudget(value);
}

function parseRunner(typed: string): Parsed<Flags> {
  const runner = RUNNER_NAMES.find((known) => known === typed);
  if (runner) return { ok: { runner } };
  return { mistake: { kind: 'unknown-runner', typed, suggestion: suggest(typed, RUNNER_NAMES) } };
}

function parseModel(typed: string): Parsed<Flags> {
  return MODEL_NAME.test(typed) ? { ok: { model: typed } } : { mistake: { kind: 'bad-model', typed } };
}

function parseTrials(typed: string): Parsed<Flags> {
  const trials = /^\d+$/.test(typed) ? Number(typed) : 0;
  return trials >= 1 && trials <= MAX_TRIALS
    ? { ok: { trials } }
    : { mistake: { kind: 'bad-trials', typed } };
}

function parseBudget(typed: string): Parsed<Flags> {
  const budgetUsd = parseDollars(typed);
  return budgetUsd ? { ok: { budgetUsd } } : { mistake: { kind: 'bad-budget', typed } };
}
