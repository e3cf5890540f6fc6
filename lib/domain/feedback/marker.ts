import type { Reply } from './reply.ts';

const MARKERS = /^(?:<!-- lathe:[^<>\n]* -->)+/;
const ANSWER = /<!-- lathe:answer:(\d+) run=([\w-]+) seen=([\w,]*)(?: commit=([0-9a-f]+))? -->/g;

/** What a reply records on GitHub, so that it is known for as long as the pull request is. */
export interface Answer {
  thread: number;
  runId: string;
  seen: string[];
  commit?: string;
}

export function answerMarker({ thread: { id, seen }, commit }: Reply, runId: string): string {
  return `<!-- lathe:answer:${id} run=${runId} seen=${seen.join(',')}${commit ? ` commit=${commit}` : ''} -->`;
}

/** Only the very start of a body counts, since an agent's code block further down may hold anything. */
export function answersIn(body: string): Answer[] {
  const markers = MARKERS.exec(body)?.[0] ?? '';
  return Array.from(markers.matchAll(ANSWER), ([, thread, runId = '', seen = '', commit]) => ({
    thread: Number(thread),
    runId,
    seen: seen.split(','),
    commit,
  }));
}

/** A local command posts replies in its user's name. They are the agent's words, and no request of that user's. */
export function isOfReplies(body: string): boolean {
  return /^<!-- lathe:(?:answer:|replies |draft )/.test(body);
}

export function withoutMarkers(body: string): string {
  return body.replace(MARKERS, '');
}
