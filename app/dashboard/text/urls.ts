export function isWebUrl(url: string): boolean {
  return URL.canParse(url) && ['http:', 'https:'].includes(new URL(url).protocol);
}

/** Where to go after login. The browser's own parser decides what is local, since it will follow the path. */
export function localPath(next: string | null, origin: string): string {
  if (!next?.startsWith('/') || !URL.canParse(next, origin)) return '/';
  const url = new URL(next, origin);
  const isLocal = url.origin === origin && !url.pathname.startsWith('//') && url.pathname !== '/login';
  return isLocal ? url.pathname + url.search : '/';
}
