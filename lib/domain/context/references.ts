import type { Token } from 'markdown-it';
import { proseParser } from '../messages/text/prose.ts';

export interface IssueName {
  owner: string;
  name: string;
  number: number;
}

/** An issue or a pull request that a text names, or one comment in it. */
export interface Reference extends IssueName {
  remark?: { kind: 'conversation' | 'inline' | 'review'; id: number };
  /** A closing keyword stands before it. */
  closes: boolean;
}

/** The repository in which a text was written. */
export interface Home {
  owner: string;
  name: string;
  htmlUrl: string;
}

const KEYWORD = /(?<keyword>\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? {1,9})?/;
const SHORT =
  /(?<![\w/&.-])(?:(?:(?<owner>[\w-]{1,39})\/(?<name>[\w.-]{1,100}))?#|GH-)(?<number>\d{1,9})(?!\w)/;
const ADDRESS = /(?<address>https?:\/\/[\w./:?=&%#+~-]{1,500})/;
const REFERENCE = new RegExp(`${KEYWORD.source}(?:${ADDRESS.source}|${SHORT.source})`, 'gi');

const PATH = /^\/(?<owner>[\w-]{1,39})\/(?<name>[\w.-]{1,100})\/(?:issues|pull)\/(?<number>\d{1,9})(?!\w)/;
const ANCHORS = {
  conversation: /^#issuecomment-(\d{1,15})/,
  inline: /^#(?:discussion_)?r(\d{1,15})/,
  review: /^#pullrequestreview-(\d{1,15})/,
};

const parse = proseParser();

/** In the order of the text. As on GitHub, code refers to nothing. */
export function referencesIn(markdown: string, home: Home): Reference[] {
  if (!/#\d|GH-\d|\/(?:issues|pull)\/\d/i.test(markdown)) return [];
  const prose = (parse(markdown) ?? []).map(proseIn).join('\n');
  return [...prose.matchAll(REFERENCE)].flatMap(({ groups = {} }) => {
    const { keyword, address, owner = home.owner, name = home.name, number } = groups;
    const named = address ? addressed(address, home) : { owner, name, number: Number(number) };
    return named?.number ? { ...named, closes: keyword !== undefined } : [];
  });
}

export function isIn(one: Omit<IssueName, 'number'>, other: Omit<IssueName, 'number'>): boolean {
  return `${one.owner}/${one.name}`.toLowerCase() === `${other.owner}/${other.name}`.toLowerCase();
}

export function isSameIssue(one: IssueName, other: IssueName): boolean {
  return one.number === other.number && isIn(one, other);
}

/** As people write it in `home`. */
export function issueLabel(issue: IssueName, home: Home): string {
  return `${isIn(issue, home) ? '' : `${issue.owner}/${issue.name}`}#${issue.number}`;
}

/** A link's address stands for its label, whose `#12` may be of another tracker. */
function proseIn({ type, content, children }: Token): string {
  if (type === 'html_block') return content;
  let prose = '';
  let isLabel = false;
  for (const token of children ?? []) {
    if (token.type === 'link_open') prose += `${token.attrGet('href')} `;
    else if (token.type === 'text' && !isLabel) prose += token.content;
    else if (!/^(?:em|strong)_/.test(token.type)) prose += '\n';
    if (token.type.startsWith('link_')) isLabel = token.type === 'link_open';
  }
  return prose;
}

function addressed(address: string, home: Home): Omit<Reference, 'closes'> | undefined {
  const url = URL.parse(address);
  if (url?.host.replace(/^www\./, '') !== new URL(home.htmlUrl).host) return undefined;
  const { owner, name, number } = PATH.exec(url.pathname)?.groups ?? {};
  if (!owner || !name) return undefined;
  const [remark] = (['conversation', 'inline', 'review'] as const).flatMap((kind) => {
    const id = ANCHORS[kind].exec(url.hash)?.[1];
    return id ? { kind, id: Number(id) } : [];
  });
  return { owner, name, number: Number(number), ...(remark && { remark }) };
}
