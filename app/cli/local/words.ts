import type { LocalRequest, OnGitHub } from '../../../lib/local/create/request.ts';
import { UsageError } from './exit.ts';

type ParsedWords = Pick<LocalRequest, 'mode' | 'on' | 'instructions'>;

const MODE = /^(plan|process)$/;
const KIND = /^(pr|issue)$/;
const NUMBER = /^#?([1-9]\d{0,8})$/;
const ADDRESS = /^https?:\/\/[^/\s]+\/[^/\s]+\/[^/\s]+\/(pull|issues)\/([1-9]\d{0,8})(?:[/?#]\S*)?$/i;
/** A subject in one word: in quotes, with an IME's wide space, or as `lathe ls` shows it. */
const RUN_TOGETHER = /^(?:(plan|process)\s+)?(pr|issue)[\s-]*(#?\d+)$/;
/** What a word processor or an IME has made of `--`. */
const MANGLED_FLAG = /^[\p{Pd}−ー]+(runner|model|budget|fresh|no-sandbox)(=|$)/u;

/** Reads `[plan|process] <pr N | issue N | address> ["instructions"]`, or `[plan|process] "instructions"`. */
export function parseWords(typed: string[]): ParsedWords {
  const mangled = typed.map((word) => MANGLED_FLAG.exec(folded(word))?.[1]).find(Boolean);
  if (mangled) throw new UsageError(`Write --${mangled} with two plain hyphens, and before any \`--\`.`);
  const words = typed.flatMap((word, at) => (at < 2 && apart(word)) || word);
  const hasMode = MODE.test(folded(words[0]));
  const mode = hasMode && folded(words[0]) === 'plan' ? 'plan' : 'process';
  const { on, rest } = subjectIn(words.slice(hasMode ? 1 : 0));
  // Unquoted words may be a mistyped command, which must not become an order to an agent.
  if (rest.length > 1)
    throw new UsageError('Give `pr <n>`, `issue <n>`, or instructions in quotes: lathe task "Mend the test"');
  const instructions = rest[0]?.trim() ?? '';
  const number = NUMBER.exec(folded(instructions))?.[1];
  if (number && on) throw new UsageError('A task is about one pull request or issue. Run one for each.');
  if (number) throw new UsageError(`Say what ${number} is: \`pr ${number}\` or \`issue ${number}\`.`);
  if (/^[a-z-]+$/.test(folded(instructions)))
    throw new UsageError(
      `\`${instructions}\` is no mode, and one word is too few for instructions. See --help.`,
    );
  if (!on && !instructions)
    throw new UsageError('Say what to work on: `pr <n>`, `issue <n>`, or instructions in quotes.');
  return { mode, on, instructions };
}

/** For `lathe plan` and `lathe process`, after which a bare number is a pull request's. */
export function inFull(mode: 'plan' | 'process', words: string[]): string[] {
  return [mode, ...(NUMBER.test(folded(words[0])) ? ['pr'] : []), ...words];
}

/** Reads `<N | pr N | issue N | address> ["instructions"]`. */
export function parseUpdate(words: string[]): ParsedWords {
  const parsed = words.length > 0 ? parseWords(inFull('process', words)) : undefined;
  if (!parsed?.on) throw new UsageError('Say what to merge the base into: `pr <n>` or `issue <n>`.');
  return { ...parsed, mode: 'update' };
}

function subjectIn(words: string[]): { on?: OnGitHub; rest: string[] } {
  const kind = KIND.exec(folded(words[0]))?.[1] as OnGitHub['type'] | undefined;
  const [name = '', ...rest] = words.slice(kind ? 1 : 0);
  const [url, path, inUrl] = ADDRESS.exec(name.trim()) ?? [];
  if (url)
    return {
      on: { type: path?.toLowerCase() === 'pull' ? 'pr' : 'issue', number: Number(inUrl), url },
      rest,
    };
  if (!kind) return { rest: words };
  const number = NUMBER.exec(folded(name))?.[1];
  if (number) return { on: { type: kind, number: Number(number) }, rest };
  throw new UsageError(`Give its number, as in \`${kind} 12\`. A shell drops a # and all that follows it.`);
}

function apart(word: string): string[] | undefined {
  return RUN_TOGETHER.exec(folded(word))?.slice(1).filter(Boolean);
}

function folded(word = ''): string {
  return word.normalize('NFKC').trim().toLowerCase();
}
