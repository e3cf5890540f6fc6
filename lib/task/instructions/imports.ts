import MarkdownIt from 'markdown-it';

const MARKDOWN = new MarkdownIt({ html: true });
const IMPORT = /(?<=^|\s)@((?:[^\s\\]|\\ )+)/g;
const IN_SOURCE = /(?<=^|[\s*_>[])@((?:[^\s\\`*\]]|\\ )+)/g;
const INLINE_COMMAND = /(?<=^|\s)!(`[^`\n]+`)/g;
const COMMAND_BLOCK = /^```![ \t]*$/gm;
const PROSE = /\.(md|mdx|markdown|txt|rst)$/i;

/** The paths after an `@`, as Claude Code finds them: not in code or a comment. Most are no file, but a name. */
export function importsIn(text: string): string[] {
  if (!text.includes('@')) return [];
  const words = MARKDOWN.parse(text, {}).flatMap(({ children }) => children ?? []);
  const found = words.flatMap(({ type, content }) => (type === 'text' ? [...content.matchAll(IMPORT)] : []));
  return [...new Set(found.map(([, word = '']) => pathIn(word)))].filter(Boolean);
}

/** The same text with each of these imports in a code span, where no CLI follows it. */
export function withoutImports(text: string, paths: string[]): string {
  const imports = new Set(paths);
  return text.replace(IN_SOURCE, (whole, word: string) => {
    if (!imports.has(pathIn(word))) return whole;
    const bare = withoutPunctuation(whole);
    return `\`${bare}\`${whole.slice(bare.length)}`;
  });
}

/** Claude Code would run a skill's commands by itself, and their output would pass for the skill's own words. */
export function withoutCommands(text: string): string {
  return text.replace(INLINE_COMMAND, '(run $1 to see this)').replace(COMMAND_BLOCK, 'Run this:\n\n```sh');
}

export function isProse(path: string): boolean {
  return PROSE.test(path);
}

function pathIn(word: string): string {
  return withoutPunctuation(word.split('#')[0] ?? '').replaceAll('\\ ', ' ');
}

function withoutPunctuation(word: string): string {
  return word.replace(/[.,;:!?)]{1,3}$/, '');
}
