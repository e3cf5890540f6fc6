import { z } from 'zod';
import type { Provider } from '../../util/settings/providers.ts';
import { APIS } from './model-proxy.ts';

type KeyCheck =
  | { kind: 'accepted' }
  | { kind: 'refused' }
  | { kind: 'redirected' }
  /** Gateways and narrowly scoped keys may serve the model and yet list none. */
  | { kind: 'unclear'; status: number }
  | { kind: 'unreachable'; reason: string };

const DEADLINE_MS = 15_000;
const NetworkError = z.object({ cause: z.object({ code: z.string() }) });

/** Lists the provider's models, which costs nothing. The answer's text is dropped: it can quote the key. */
export async function checkKey(provider: Provider, baseUrl: string, key: string): Promise<KeyCheck> {
  const { modelList, keyHeader } = APIS[provider];
  try {
    const answer = await fetch(baseUrl + modelList.path, {
      headers: { ...modelList.headers, ...keyHeader(key) },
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
