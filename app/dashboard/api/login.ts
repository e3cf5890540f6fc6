import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { hasRole, type TokenRole } from '../../../lib/domain/intent/callers.ts';
import { Login } from '../../api/schemas/access.ts';
import { LOGIN_KEY, setLogin } from './cache.ts';
import { ApiError, call, read, send } from './client.ts';

/** Null when nobody is logged in. */
export function useLogin(): UseQueryResult<Login | null> {
  return useQuery({
    queryKey: LOGIN_KEY,
    queryFn: () => read(Login, '/api/login').catch(nullIfUnknown),
    staleTime: Number.POSITIVE_INFINITY,
  });
}

export function useHasRole(needed: TokenRole): boolean {
  const { data } = useLogin();
  return data ? hasRole(data.role, needed) : false;
}

export async function logIn(token: string): Promise<void> {
  setLogin(await send(Login, 'POST', '/api/login', { token }));
}

export async function logOut(): Promise<void> {
  await call('DELETE', '/api/login').catch(nullIfUnknown);
  setLogin(null);
}

function nullIfUnknown(error: unknown): null {
  if (error instanceof ApiError && error.status === 401) return null;
  throw error;
}
