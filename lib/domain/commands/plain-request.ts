import { distance } from 'fastest-levenshtein';
import { suggest } from '../../util/suggest.ts';
import type { Mistake } from './command.ts';
import { hasHints, readsAsHints } from './setup-hints.ts';

/** What follows the trigger. */
export interface Typed {
  words: string;
  /** The first of them, in plain lowercase. */
  name: string;
  /** The others. */
  rest: string;
  isMention: boolean;
}

/** Commands that take no words, and start ordinary requests too: "update the README", "help me fix this". */
const ALSO_VERBS = ['help', 'status', 'update'];
/** "@app cancel button is broken" must cancel nothing. */
const DECISIONS = ['approve', 'reject', 'cancel'];
/** These add nothing to a command: "can you review this?", "undo the last commit". */
const FILLER = /^(?:please|pls|can|could|would|you|now|it|the|this|that|my|last|commit|branch|pr)\W*$/i;
const ARTICLE = /^\s*(?:the|an?|any|all)\s/i;
/** "update from main" */
const FROM_THE_BASE = /\b(?:from|with) (?:the )?(?:latest )?(?:base|main|master)\b/i;
/** "check the policy" */
const THE_POLICY = /^(?:policy|settings|(?:\.?github\/)?lathe\.ya?ml)\W*$/i;
const SWITCH = /(?:[\p{Pd}−ー]{2}|[–—])(?:yes|fresh)\b/giu;
/** A flag may be followed by its value. */
const FLAG_OR_ID = /(?:[\p{Pd}−ー]{2}|[–—])\S+(?:[^\S\n]+\S+)?|\bint_[\w-]+/gu;

/** Whether someone wrote a command, a request in their own words, or something that could be either. */
export function readingOf(typed: Typed, commands: readonly string[]): 'command' | 'request' | Mistake {
  const { name, rest } = typed;
  const hasMore = /[\p{L}\p{N}]/u.test(rest);
  if (name === '--help' || (name === '' && !hasMore)) return 'command';
  if (commands.includes(name)) return readingOfCommand(typed);
  if (name === 'set' && /^\s*up\b/i.test(rest) && !hasHints(rest.replace(/up/i, '')))
    return { kind: 'unknown-command', typed: 'set up', suggestion: 'setup' };
  const [word = '', another] = withoutFiller(wordsIn(typed.words));
  const meant = !another && commands.find((known) => known === word.toLowerCase().replace(/\W{1,3}$/, ''));
  if (meant)
    return { kind: 'unknown-command', typed: typed.words.trim().replace(/\s+/g, ' '), suggestion: meant };
  // One word is too few for a request, except in a language that is written without spaces.
  const isOneWord = !hasMore && !/[^\p{Script=Latin}\P{L}]/u.test(name);
  // With more words, `check` itself would start a request, and so does "checks fail on main".
  const mistakable = commands.filter((known) => known !== 'check' || !another);
  const suggestion = isOneWord ? suggest(name, commands) : mistakable.find((known) => isTypoOf(name, known));
  return isOneWord || suggestion ? { kind: 'unknown-command', typed: name, suggestion } : 'request';
}

function readingOfCommand({ name, words: all, rest, isMention }: Typed): 'command' | 'request' | Mistake {
  const [line = ''] = rest.split('\n', 1);
  const words = wordsIn(line.replace(FLAG_OR_ID, '').replace(name === 'update' ? FROM_THE_BASE : '', ''));
  if (isMention && DECISIONS.includes(name) && words.length > 0) return { kind: 'ambiguous', typed: name };
  const own = withoutFiller(words).length;
  // "cancel the timer on unmount". What follows `reject` is its reason.
  if (/^(?:approve|cancel)$/.test(name) && ARTICLE.test(line) && own > 1)
    return { kind: 'ambiguous', typed: name };
  // No agent reads the words, so "undo the rename" would revert all of the commit.
  if (name === 'undo' && own > 0) return { kind: 'ambiguous', typed: name };
  if (name === 'check') return namesMoreToCheck(all) ? 'request' : 'command';
  if (name === 'setup') return readsAsHints(all) ? 'command' : { kind: 'hints-or-request', typed: name };
  // "help process" is still the command.
  return ALSO_VERBS.includes(name) && own > (name === 'update' ? 0 : 1) ? 'request' : 'command';
}

/** "check why the parser fails", or "check this:" above a list. No agent would read that. */
function namesMoreToCheck(all: string): boolean {
  const [line = '', ...below] = all.split('\n');
  const words = withoutFiller(wordsIn(line.replace(SWITCH, '').replace(FLAG_OR_ID, '')).slice(1));
  return (
    words.some((word) => !THE_POLICY.test(word)) || (/[:：]\s*$/.test(line) && below.join('').trim() !== '')
  );
}

function wordsIn(text: string): string[] {
  return text.match(/[\p{L}\p{N}]\S*/gu) ?? [];
}

function withoutFiller(words: string[]): string[] {
  return words.filter((word) => !FILLER.test(word));
}

/** Stricter than a suggestion, since "add", "clean" and "improve" are each near a command. */
function isTypoOf(typed: string, command: string): boolean {
  const letters = (word: string): string => [...word].sort().join('');
  const slips = distance(typed, command);
  return typed[0] === command[0] && (slips === 1 || (slips === 2 && letters(typed) === letters(command)));
}
