import { z } from 'zod';
import { anthropic } from './anthropic.ts';
import { openai } from './openai.ts';

export type KeyCheck =
  | { kind: 'accepted' }
  | { kind: 'refused' }
  | { kind: 'redirected' }
  /** Gateways and narrowly scoped keys may serve the model and yet list none. */
  | { kind: 'unclear'; status: number }
  | { kind: 'unreachable'; reason: string };

const DEADLINE_MS = 15_000;
const NetworkError = z.object({ cause: z.object({ code: z.string() }) });
const MODEL_LISTS = {
  anthropic: { api: anthropic, path: '/v1/models', headers: { 'anthropic-version': '2023-06-01' } },
  openai: { api: openai, path: '/models', headers: {} },
};

/** Lists the provider's models, which costs nothing. The answer's text is dropped: it can quote the key. */
export async function checkKey(
  provider: keyof typeof MODEL_LISTS,
  baseUrl: string,
  key: string,
): Promise<KeyCheck> {
  const { api, path, headers } = MODEL_LISTS[provider];
  try {
    const answer = await fetch(baseUrl + path, {
      headers: { ...headers, ...api.keyHeader(key) },
      redirect: 'manual',
      signal: AbortSignal.timeout(DEADLINE_MS),
    });
    await answer.body?.cancel();
    const { ok, status } = answer;
    if (ok && answer.headers.get('content-type')?.includes('json')) return { kind: 'accepted' };
    if (status === 401) return { kind: 'refused' };
    return status >= 300 && status < 400 ? { kind: 'redirected' } : { kind: 'unclear', status };
  } catch (error) {
    return { kind: 'unreachable', reason: NetworkError.safeParse(error).data?.cause.code ?? 'no answer' };
  }
}
