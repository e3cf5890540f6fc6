import type { IncomingHttpHeaders } from 'node:http';
import { Refusal } from '../../lib/domain/intent/refusal.ts';

/**
 * SameSite does not keep a cookie from a page on another port or a sibling domain. A page can set none of
 * these headers on a request to another origin, so the proxy's need no list of trusted proxies.
 */
export function refuseOtherOrigin(headers: IncomingHttpHeaders, publicUrl: string | undefined): void {
  const { origin, host } = headers;
  if (origin === undefined || headers['sec-fetch-site'] === 'same-origin') return;
  // Where a proxy ends TLS, only the browser knows the scheme.
  const scheme = origin.startsWith('https:') ? 'https' : 'http';
  const hosts = [host, firstOf(headers['x-forwarded-host'])].filter(Boolean);
  const own = [publicUrl ?? '', ...hosts.map((name) => `${scheme}://${name}`)];
  if (own.some((url) => URL.canParse(url) && new URL(url).origin === origin)) return;
  throw new Refusal(
    'FORBIDDEN',
    'This comes from a page of another origin. Behind a proxy, set LATHE_PUBLIC_URL to the address in the browser.',
  );
}

/** Lathe itself speaks plain HTTP, so only others can tell. */
export function isOverHttps(headers: IncomingHttpHeaders, publicUrl: string | undefined): boolean {
  const signs = [publicUrl, headers.origin, firstOf(headers['x-forwarded-proto'])];
  return signs.some((sign) => /^https\b/i.test(sign ?? ''));
}

/** Each proxy on the way adds its own value. */
function firstOf(header: string | string[] | undefined): string | undefined {
  return header?.toString().split(',')[0]?.trim();
}
