import { Violation } from '../http/exchange.ts';
import { identified, type Json, userJson } from '../json/accounts.ts';
import { renderHtml } from '../markdown.ts';
import type { Comment } from '../state.ts';
import { type Call, type Reply, repositoryOf } from './call.ts';

const longestBody = 65_536;

export function withinLimit({ world }: Pick<Call, 'world'>, body: string): string {
  const length = world.switches.commentLimitCountsBytes ? Buffer.byteLength(body) : [...body].length;
  if (length > longestBody) {
    throw new Violation(422, `Validation Failed: Body is too long (maximum is ${longestBody} characters)`);
  }
  return body;
}

/** The text of a comment, which by default is the request's `body`. */
export function textOf(call: Call, body: string = (call.body as { body: string }).body): string {
  if (body.trim() === '') throw new Violation(422, 'Validation Failed: Body cannot be blank');
  return withinLimit(call, body);
}

/** `body_html` comes only on request: beside `body` under the `full` media type, in its place under `html`. */
export function inMediaType(call: Call, subject: Json): Json {
  const type = /application\/vnd\.github(?:\.v3)?\.(full|html)\b/.exec(call.accept)?.[1];
  if (!type) return subject;
  const { body, ...rest } = subject;
  const repository = repositoryOf(call, 'metadata', 'read');
  const body_html = typeof body === 'string' ? renderHtml(call.world, repository, body) : null;
  return { ...(type === 'full' ? subject : rest), body_html };
}

export function react({ world, body }: Call, { id, reactions }: Comment): Reply {
  const { content } = body as { content: string };
  const isNew = !reactions.includes(content);
  if (isNew) reactions.push(content);
  const reaction = {
    ...identified('Reaction', id * 10 + reactions.indexOf(content)),
    content,
    user: userJson(world, world.botLogin),
    created_at: world.now(),
  };
  return { status: isNew ? 201 : 200, body: reaction };
}
