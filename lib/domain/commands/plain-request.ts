import { distance } from 'fastest-levenshtein';
import { suggest } from '../../util/suggest.ts';
import type { Mistake } from './command.ts';

/** What follows the trigger: its first word, in plain lowercase, and the rest as it was typed. */
interface Typed {
  name: string;
  rest: string;
  isMention: boolean;
}

/** Commands that take no words, and start ordinary requests too: "update the README", "help me fix this". */
const ALSO_VERBS = ['help', 'status', 'update'];
/** "@app cancel button is broken" must cancel nothing. */
const DECISIONS = ['approve', 'reject', 'cancel'];
/** A flag may be followed by its value. */
const FLAG_OR_ID = /(?:[\p{Pd}−ー]{2}|[–—])\S+(?:[^\S\n]+\S+)?|\bint_[\w-]+/gu;

/** Whether someone wrote a command, a request in their own words, or something that could be either. */
export function readingOf(typed: Typed, commands: readonly string[]): 'command' | 'request' | Mistake {
  const { name, rest, isMention } = typed;
  const hasMore = /[\p{L}\p{N}]/u.test(rest);
  if (name === '') return hasMore ? 'request' : 'command';
  if (name === '--help') return 'command';
  if (commands.includes(name)) {
    const words = wordsOnFirstLine(rest);
    if (isMention && DECISIONS.includes(name) && words.length > 0) return { kind: 'ambiguous', typed: name };
    return ALSO_VERBS.includes(name) && isObject(name, words) ? 'request' : 'command';
  }
  // One word is too few for a request, except in a language that is written without spaces.
  const isOneWord = !hasMore && !/[^\p{Script=Latin}\P{L}]/u.test(name);
  const suggestion = isOneWord ? suggest(name, commands) : commands.find((known) => isTypoOf(name, known));
  return isOneWord || suggestion ? { kind: 'unknown-command', typed: name, suggestion } : 'request';
}

function wordsOnFirstLine(text: string): string[] {
  return (text.split('\n', 1)[0] ?? '').replace(FLAG_OR_ID, '').match(/[\p{L}\p{N}]\S*/gu) ?? [];
}

/** "help process" and "update this branch, please" are still the command. */
function isObject(name: string, words: string[]): boolean {
  const own = words.filter((word) => !/^(?:please|pls|now|it|the|this|my|branch|pr)\W*$/i.test(word));
  return own.length > (name === 'update' ? 0 : 1);
}

/** Stricter than a suggestion, since "add", "clean" and "improve" are each near a command. */
function isTypoOf(typed: string, command: string): boolean {
  const letters = (word: string): string => [...word].sort().join('');
  const slips = distance(typed, command);
  return typed[0] === command[0] && (slips === 1 || (slips === 2 && letters(typed) === letters(command)));
}
