import type { Command, Parsed } from './command.ts';
import { CONTROL_COMMANDS, type ControlCommand } from './control.ts';
import { laterFlagIn, parseFlags } from './flags.ts';
import { blot, locateNodes, normalise, rewrite } from './markdown-ranges.ts';
import { readingOf, type Typed } from './plain-request.ts';
import { COMMAND_SPECS, DEFAULT_COMMAND, runsTrials, TASK_COMMANDS, type TaskCommand } from './table.ts';
import { findTrigger, nearMissIn } from './trigger.ts';
import { visibleText } from './visible-text.ts';

const TYPED_TASKS = TASK_COMMANDS.filter((name) => COMMAND_SPECS[name].help);
export const COMMANDS: readonly string[] = [...TYPED_TASKS, ...CONTROL_COMMANDS, 'status', 'help'];

const QUOTING_NODES = ['code', 'inlineCode', 'blockquote', 'link', 'image', 'imageReference', 'definition'];
const COMMENT = /<!--[\s\S]*?(?:-->|$)/;
/** Within a line, an element that is never closed is someone naming the tag. */
const QUOTING_ELEMENT =
  /<(pre|code|blockquote|script|style|textarea)\b[\s\S]*?<\/\1>|(?<=^|\n) {0,3}<(?:pre|blockquote|script|style|textarea)\b[\s\S]*/;
const TAG = /<[a-z][^<>]*>/;
const QUOTING_HTML = new RegExp([COMMENT, QUOTING_ELEMENT, TAG].map(({ source }) => source).join('|'), 'gi');

/** A whole id anywhere on the line, or a first word that was meant as one. */
const INTENT_ID = /^\s*`?((?:int|run)_[\w-]*|[\w-]{22})(?![\w-])`?|`?\b(int_[\w-]{22})(?![\w-])`?/i;

/** Whether a line starts with `/lathe`, even in code. */
export function mayHoldCommand(text: string): boolean {
  return findTrigger(normalise(text)) !== null;
}

/** How a comment starts. */
export interface Opening {
  /** Absent for a plain request, and for a mistake. */
  command?: string;
  /** More follows its first word, or that word is a request by itself. */
  hasWords: boolean;
}

/** For a comment that starts with `/lathe` or a mention of the App. It parses no Markdown, and so is never slow. */
export function openingOf(comment: string, slug: string | undefined): Opening | undefined {
  const text = normalise(comment).trim();
  const trigger = findTrigger(text, slug);
  if (trigger?.index !== 0) return undefined;
  const typed = typedAfter(trigger, text);
  const reading = readingOf(typed, COMMANDS);
  return {
    ...(reading === 'command' && { command: typed.name }),
    hasWords: reading === 'request' || typed.rest !== '',
  };
}

/** A command or a plain request in a comment, or a near miss of one. `slug` is the App's, for mentions. */
export function parseCommand(comment: string, slug?: string): Parsed<Command> | undefined {
  const text = normalise(comment);
  const unquoted = withoutQuotedText(text);
  const trigger = findTrigger(unquoted, slug);
  if (!trigger) {
    const miss = nearMissIn({ text, unquoted }, COMMANDS, slug);
    return miss && { mistake: { kind: 'near-miss', miss } };
  }
  const typed = typedAfter(trigger, text);
  const reading = readingOf(typed, COMMANDS);
  if (reading === 'command') return commandNamed(typed.name, typed.rest, text.slice(0, trigger.index));
  return reading === 'request' ? plainRequest(typed.words) : { mistake: reading };
}

function typedAfter({ 0: trigger, index }: RegExpExecArray, text: string): Typed {
  const words = text.slice(index + trigger.length);
  const first = /^[^\S\n]*\S*/.exec(words)?.[0] ?? '';
  const name = first
    .replace(/^\s+|[.,:;!。、：！]{1,3}$/g, '')
    .normalize('NFKC')
    .replace(/\p{Pd}|−/gu, '-')
    .toLowerCase();
  return { words, name, rest: words.slice(first.length), isMention: !/[/／]/.test(trigger) };
}

function commandNamed(name: string, rest: string, before: string): Parsed<Command> {
  const task = TYPED_TASKS.find((known) => known === name);
  if (task) return taskCommand(task, rest, visibleText(before).text);
  const control = CONTROL_COMMANDS.find((known) => known === name);
  if (control === 'answer' || control === 'steer')
    return wordsForAgent(control, visibleText(rest.trimStart()).text);
  if (control) return controlCommand(control, visibleText(rest.replace(/^[^\S\n]+/, '')).text);
  return { ok: { name: name === 'status' ? name : 'help' } };
}

function plainRequest(words: string): Parsed<Command> {
  const parsed = taskCommand(DEFAULT_COMMAND, words, '');
  if (!('ok' in parsed && 'flags' in parsed.ok)) return parsed;
  return parsed.ok.instructions
    ? { ok: { ...parsed.ok, isPlain: true } }
    : { mistake: { kind: 'missing-text', typed: '/lathe' } };
}

function taskCommand(name: TaskCommand, rest: string, before: string): Parsed<Command> {
  const parsed = parseFlags(rest);
  if ('mistake' in parsed) return parsed;
  if (parsed.ok.flags.trials && !runsTrials(name))
    return { mistake: { kind: 'only-for-evals', typed: '--trials' } };
  if (visibleText(parsed.ok.instructions).text) return { ok: { name, ...parsed.ok } };
  const { flags } = parsed.ok;
  // The words before a bare command may be the task, or only thanks, so they go beside its usual task.
  if (!COMMAND_SPECS[name].needsText)
    return { ok: { name, flags, instructions: '', ...(before && { preface: before }) } };
  return before
    ? { ok: { name, flags, instructions: before } }
    : { mistake: { kind: 'missing-text', typed: `/lathe ${name}` } };
}

function wordsForAgent(name: 'answer' | 'steer', rest: string): Parsed<Command> {
  const id = /^`?(int_[\w-]{22})(?![\w-])`?/.exec(rest);
  const text = rest.slice(id?.[0].length).trim();
  return text
    ? { ok: { name, intentId: id?.[1], text } }
    : { mistake: { kind: 'missing-text', typed: `/lathe ${name}` } };
}

function controlCommand(name: Exclude<ControlCommand, 'answer' | 'steer'>, text: string): Parsed<Command> {
  const id = INTENT_ID.exec(text.split('\n', 1)[0] ?? '');
  const reason = text.replace(id?.[0] ?? '', '').trim();
  const intentId = id?.[1] ?? id?.[2];
  if (name === 'retry') return retryCommand(intentId, reason);
  // Dropped without a word, a flag would leave the writer believing in a budget that does not hold.
  if (name === 'approve' && laterFlagIn(` ${reason}`))
    return { mistake: { kind: 'only-for-tasks', typed: '/lathe approve' } };
  return { ok: { name, intentId, reason } };
}

function retryCommand(intentId: string | undefined, text: string): Parsed<Command> {
  const parsed = parseFlags(text);
  if ('mistake' in parsed) return parsed;
  const { flags: overrides, instructions } = parsed.ok;
  if (overrides.trials) return { mistake: { kind: 'only-for-evals', typed: '--trials' } };
  return /[\p{L}\p{N}]/u.test(instructions)
    ? { mistake: { kind: 'needless-text', typed: '/lathe retry' } }
    : { ok: { name: 'retry', intentId, reason: '', overrides } };
}

/** Blots out code, quotes, links and HTML, keeping every offset. */
function withoutQuotedText(text: string): string {
  const nodes = locateNodes(text);
  const inHtml = rewrite(
    text.replace(/./g, '_'),
    nodes.filter(({ node }) => node.type === 'html'),
    ({ start, end }) => text.slice(start, end),
  );
  const quotingHtml = Array.from(inHtml.matchAll(QUOTING_HTML), ({ index, 0: found }) => ({
    start: index,
    end: index + found.length,
  }));
  const quotingMarkdown = nodes.filter(({ node }) => QUOTING_NODES.includes(node.type));
  return blot(blot(text, quotingMarkdown), quotingHtml);
}
