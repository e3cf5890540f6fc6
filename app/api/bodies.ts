import { isUtf8 } from 'node:buffer';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import type { Api } from './context.ts';

const MAX_DEPTH = 20;

/** Every body is JSON, whatever it is labelled: `curl -d` calls it a form. No body counts as `{}`. */
export function readBodiesAsJson(api: Api): void {
  const parseJson = api.getDefaultJsonParser('error', 'error');
  api.removeAllContentTypeParsers();
  api.addContentTypeParser('*', { parseAs: 'buffer' }, (request, bytes: Buffer, done) => {
    if (!isUtf8(bytes)) return done(new Refusal('INVALID_BODY', 'The body is not UTF-8.'));
    const text = new TextDecoder().decode(bytes).trim();
    if (!text) return done(null, {});
    return parseJson(request, text, (error, body) => {
      if (error) return done(new Refusal('INVALID_BODY', 'The body is not JSON.'));
      if (!isDeeperThan(MAX_DEPTH, body)) return done(null, body);
      return done(new Refusal('INVALID_BODY', `The body is nested more than ${MAX_DEPTH} deep.`));
    });
  });
  api.addHook('preValidation', async (request) => {
    request.body ??= {};
  });
}

function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => isDeeperThan(depth - 1, inner));
}
