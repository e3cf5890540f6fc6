import { normalise } from './markdown-ranges.ts';

const LINE_START = String.raw`^[^\S\n\t]{0,3}`;
const SLASH = String.raw`[/／](?:lathe|ｌａｔｈｅ):?(?=\s|$)`;
const ANY_SLUG = String.raw`[\w-]+`;

/** `lathe process`, `\lathe`, `/ lathe`, `/lath`, `/lathe-process`, or `@lathe` for an App of another name. "Lathe review…" is a sentence. */
const MISSPELT = /^ {0,3}(?:lathe |(?:[\\@!]|\/ ?)[lL](?:athe?|ate|ahte|ateh)[ :_-]{0,2})([a-z-]{3,8})\b/m;
/** "lathe check passes here" */
const OF_THE_CLI = /^ {0,3}lathe check[^\S\n]+\S/gm;
/** As it is after being copied from a page about Lathe. */
const ONLY_CODE = /^(`{1,3})(?:\w{0,10}\n)?\/lathe [^`]*\1$/i;

/** Why a comment that seems meant for Lathe is no command. */
export type NearMiss = 'not-at-line-start' | 'misspelt-trigger' | 'in-code';

/** Finds `/lathe` at the start of a line, or else a mention of the App, which may be mere talk about it. */
export function findTrigger(text: string, slug?: string): RegExpExecArray | null {
  const find = (trigger: string): RegExpExecArray | null =>
    new RegExp(`${LINE_START}(?:${trigger})`, 'im').exec(text);
  return find(SLASH) ?? find(triggers(slug));
}

/** For a text with no trigger. In `unquoted`, its code and quotes are blotted out. */
export function nearMissIn(
  { text, unquoted }: { text: string; unquoted: string },
  commands: readonly string[],
  slug?: string,
): NearMiss | undefined {
  if (
    new RegExp(String.raw`(?<=[\s.,!?:*_(、。！？])(?:${triggers(slug)})[^\S\n]*\p{L}`, 'iu').test(unquoted)
  )
    return 'not-at-line-start';
  if (commands.includes(MISSPELT.exec(unquoted.replace(OF_THE_CLI, '_'))?.[1] ?? ''))
    return 'misspelt-trigger';
  return ONLY_CODE.test(text.trim()) ? 'in-code' : undefined;
}

/** A quick test that spares most comments a place in the queue. Without the App's slug, any mention passes. */
export function mayBeForLathe(comment: string, slug: string = ANY_SLUG): boolean {
  const text = normalise(comment);
  return new RegExp(triggers(slug), 'i').test(text) || MISSPELT.test(text);
}

/** A slug has only letters, digits, `_` and `-`. */
function triggers(slug: string | undefined): string {
  if (!slug) return SLASH;
  const mention = String.raw`(?<!\w)[@＠]${slug}(?:\[bot\])?(?![\w/'’[-])[:,、]?`;
  return `${SLASH}|${mention}(?: ${SLASH})?`;
}
