import { QueryClient } from '@tanstack/react-query';
import type { Login } from '../../api/schemas/access.ts';

export const LOGIN_KEY: string[] = ['login'];

const ASKS_A_WORKER = /^(skills$|repos\/)/;

export const cache: QueryClient = new QueryClient({
  defaultOptions: {
    // The event stream says when to refetch, even after an error. Lathe may be local, so being offline is fine.
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});

export function currentLogin(): Login | null | undefined {
  return cache.getQueryData(LOGIN_KEY);
}

/** What one token has read is never shown to the next. */
export function setLogin(login: Login | null): void {
  void cache.cancelQueries({ queryKey: LOGIN_KEY });
  cache.setQueryData(LOGIN_KEY, login);
  if (login) cache.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== LOGIN_KEY[0] });
}

/** Refetches everything that is shown, except the slow queries that a worker answers. */
export async function refreshAll(): Promise<void> {
  if (!currentLogin()) return;
  await cache.invalidateQueries({ predicate: ({ queryKey }) => !ASKS_A_WORKER.test(String(queryKey[0])) });
}
