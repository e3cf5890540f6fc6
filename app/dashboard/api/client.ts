import { z } from 'zod';
import { CSRF_HEADER } from '../../api/schemas/access.ts';
import { ErrorBody } from '../../api/schemas/common.ts';
import { cache, currentLogin, LOGIN_KEY } from './cache.ts';

export type Filters = Record<string, string | number | undefined>;

interface Listing<T> {
  data: T[];
  next_cursor?: string | null;
}

export class ApiError extends Error {
  /** 0 if no answer came. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A template tag for paths, which escapes what is put in. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function read<T>(schema: z.ZodType<T>, url: string, filters: Filters = {}): Promise<T> {
  return parse(z.object({ data: schema }), await call('GET', withFilters(url, filters))).data;
}

export async function list<T>(item: z.ZodType<T>, url: string, filters: Filters = {}): Promise<Listing<T>> {
  const listing = z.object({ data: z.array(item), next_cursor: z.string().nullish() });
  return parse(listing, await call('GET', withFilters(url, filters)));
}

export async function send<T>(schema: z.ZodType<T>, method: string, url: string, body?: object): Promise<T> {
  return parse(z.object({ data: schema }), await call(method, url, body)).data;
}

export async function call(method: string, url: string, body?: object): Promise<unknown> {
  const csrfToken = method !== 'GET' && currentLogin()?.csrf_token;
  const headers = {
    ...(body && { 'content-type': 'application/json' }),
    ...(csrfToken && { [CSRF_HEADER]: csrfToken }),
  };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError(0, 'Lathe did not answer. Check that it is running, and your connection.');
  });
  const answer: unknown = await response.json().catch(() => undefined);
  if (response.ok) return answer;
  // The login may have ended, or another tab may have replaced it.
  if ([401, 403].includes(response.status) && url !== '/api/login') {
    void cache.invalidateQueries({ queryKey: LOGIN_KEY });
  }
  const reason = ErrorBody.safeParse(answer).data?.error;
  throw new ApiError(response.status, reason ?? `The server answered with status ${response.status}.`);
}

function parse<T>(schema: z.ZodType<T>, answer: unknown): T {
  const parsed = schema.safeParse(answer);
  if (parsed.success) return parsed.data;
  throw new Error('This page cannot read the answer. Lathe may have been upgraded, so reload the page.', {
    cause: parsed.error,
  });
}

function withFilters(url: string, filters: Filters): string {
  const given = Object.entries(filters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${url}?${new URLSearchParams(given)}` : url;
}
