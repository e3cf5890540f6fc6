import { type Command, type Parsed, STEERING, suggest } from './command.ts';
import { parseFlags } from './flags.ts';
import { blot, normalise } from './markdown-ranges.ts';
import { visibleText } from './visible-text.ts';

const COMMANDS = ['process', ...STEERING, 'status', 'help'];
const NOT_YET_AVAILABLE = ['fix-ci', 'undo', 'plan', 'ask', 'review', 'learn', 'eval', 'harness', 'answer'];

const TRIGGER = /^[^\S\n\t]{0,3}\/lathe:?(?=\s|$)/im;
const QUOTING_HTML =
  /<!--[\s\S]*?(?:-->|$)|<(pre|code|blockquote|script|style|textarea)\b[\s\S]*?(?:<\/\1>|$)|<[a-z][^<>]*>/gi;

/** A quick test that spares most comments a place in the queue. */
export function mayHoldCommand(comment: string): boolean {
  return TRIGGER.test(normalise(comment));
}

/** The first command in a comment, if it has one. */
export function parseCommand(comment: string): Parsed<Command> | undefined {
  const text = normalise(comment);
  const trigger = TRIGGER.exec(withoutQuotedText(text));
  if (!trigger) return undefined;
  const afterTrigger = text.slice(trigger.index + trigger[0].length);
  const word = /^[^\S\n]*\S*/.exec(afterTrigger)?.[0] ?? '';
  const name = word.replace(/^\s+|[.,:;!?]{1,3}$/g, '').toLowerCase();
  return commandNamed(name, afterTrigger.slice(word.length));
}

function commandNamed(name: string, rest: string): Parsed<Command> {
  if (name === '' || name === 'help' || name === '--help') return { ok: { name: 'help' } };
  if (name === 'status') return { ok: { name } };
  if (name === 'process') {
    const parsed = parseFlags(rest);
    return 'mistake' in parsed ? parsed : { ok: { name, ...parsed.ok } };
  }
  const steering = STEERING.find((known) => known === name);
  if (steering) return { ok: { name: steering, ...idAndReason(visibleText(rest).text) } };
  if (NOT_YET_AVAILABLE.includes(name)) return { mistake: { kind: 'unavailable', typed: `/lathe ${name}` } };
  return { mistake: { kind: 'unknown-command', typed: name, suggestion: suggest(name, COMMANDS) } };
}

function idAndReason(text: string): { intentId?: string; reason: string } {
  const id = /`?\b(int_[\w-]+)`?/i.exec(text.split('\n', 1)[0] ?? '');
  return { intentId: id?.[1], reason: text.replace(id?.[0] ?? '', '').trim() };
}

/** Blots out code, quotes, links and HTML, keeping every offset. */
function withoutQuotedText(text: string): string {
  const blotted = blot(text, [
    'code',
    'inlineCode',
    'blockquote',
    'link',
    'image',
    'imageReference',
    'definition',
  ]);
  return blotted.replace(QUOTING_HTML, (html) => '#'.repeat(html.length));
}
