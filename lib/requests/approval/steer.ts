import { randomUUID } from 'node:crypto';
import { code, paragraphs } from '../../domain/messages/text/markdown.ts';
import type { Context } from '../context.ts';
import type { Ruling } from '../origin.ts';
import { type ControlRequest, decideMessage } from './decide-control.ts';

/** Stores a message for the agent, once it has passed the screening. The run's worker is woken by that write. */
export async function steer(context: Context, request: ControlRequest): Promise<Ruling> {
  const text = await context.redactor.redact(paragraphs(await placeOf(context, request), request.text));
  return decideMessage({ ...request, text }, randomUUID());
}

/** "Rename this" means nothing without the lines that it was written on. */
async function placeOf(
  { github }: Context,
  { thread, comment }: ControlRequest,
): Promise<string | undefined> {
  if (comment?.inlineThread === undefined) return undefined;
  const threads = await github.repository(thread.repository).reviewThreads(thread.number);
  const here = threads.find(({ remarks }) => remarks[0]?.id === comment.inlineThread);
  return here && `On ${code(here.path)}${here.line ? `, line ${here.line}` : ''}:`;
}
