import MarkdownIt from 'markdown-it';

const MARKDOWN = new MarkdownIt({ html: true });
const IMPORT = /(?<=^|[\s。、？！])@((?:[^\s\\]|\\ )+)/g;
/** Wider, since Claude Code attaches the files that a prompt or a skill mentions even in code. */
const MENTION = /(?<=^|[\s*_>[\P{ASCII}])@(?=\S)/gu;
const INLINE_COMMAND = /(?<=^|\s)!(`[^`\n]+`)/g;
const COMMAND_BLOCK = /^```![ \t]*$/gm;
const ESCAPE_NOTE = 'Lathe has put a backslash before each `@` that begins a word below. Leave it out.';

/** The paths after an `@`, outside code and comments. Most are no file, but a name. */
export function importsIn(text: string): string[] {
  if (!text.includes('@')) return [];
  const found = MARKDOWN.parse(text, {})
    .flatMap((block) => block.children ?? block)
    .filter(({ type, content }) => type === 'text' || (type === 'html_block' && !/^\s*<!--/.test(content)))
    .flatMap(({ content }) => mentionsIn(content));
  return [...new Set(found)];
}

/** The same, wherever they stand. */
export function mentionsIn(text: string): string[] {
  return Array.from(text.matchAll(IMPORT), ([, word = '']) => pathIn(word)).filter(Boolean);
}

/** The same text with no `@path` that a CLI would follow into the workspace, where the pull request's files are. */
export function withoutImports(text: string): string {
  const escaped = text.replace(MENTION, '\\@');
  return escaped === text ? text : `${ESCAPE_NOTE}\n\n${escaped}`;
}

/** Claude Code would run a skill's commands by itself, and their output would pass for the skill's own words. */
export function withoutCommands(text: string): string {
  return text.replace(INLINE_COMMAND, '(run $1 to see this)').replace(COMMAND_BLOCK, 'Run this:\n\n```sh');
}

function pathIn(word: string): string {
  const [path = ''] = word.split('#');
  return path.replace(/[.,;:!?)]{1,3}$/, '').replaceAll('\\ ', ' ');
}
