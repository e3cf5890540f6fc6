import { setImmediate } from 'node:timers/promises';
import { Parser } from 'htmlparser2';

/** Where github.com keeps uploads. The bucket is named in full, since anyone can register a similar one. */
const CLOUD_STORES = [
  'https://user-images.githubusercontent.com',
  'https://private-user-images.githubusercontent.com',
  'https://github-production-user-asset-6210df.s3.amazonaws.com',
];
const UPLOAD_PATH = /^\/(user-attachments\/assets|[\w.-]+\/[\w.-]+\/assets\/\d+)\/[\w.-]+$/;
/** Enterprise Server's storage is under /storage, or on the `media` subdomain. */
const SERVER_STORE_PATH = /^(\/storage)?\/user\/\d+\/files\/[\w.-]+$/;

/** Characters of HTML that are parsed between two turns of the event loop. */
const SLICE = 2048;
const MAX_SOURCES = 1000;

/** Whether the GitHub at `web` hosts this address as an upload. Its proxy for other sites' images does not count. */
export function isAttachment(address: string, web: URL): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, origin, pathname, username, password } = new URL(address);
  if (protocol !== web.protocol || username || password) return false;
  if (origin === web.origin && UPLOAD_PATH.test(pathname)) return true;
  if (web.host === 'github.com') return CLOUD_STORES.includes(origin);
  return (
    [web.origin, `${web.protocol}//media.${web.host}`].includes(origin) && SERVER_STORE_PATH.test(pathname)
  );
}

/** The address of each image but emoji, in order, once. */
export async function imageSources(documents: string[], web: URL): Promise<string[]> {
  const sources = new Map<string, string>();
  const parser = new Parser({
    onopentag(tag, { src, class: classes = '' }) {
      if (tag !== 'img' || !src || classes.split(/\s+/).includes('emoji')) return;
      // Each rendering of a private image signs its link anew.
      const key = isAttachment(src, web) ? src.replace(/[?#].*/, '') : src;
      if (!sources.has(key)) sources.set(key, src);
    },
  });
  for (const html of documents.filter((each) => /<img/i.test(each))) {
    parser.reset();
    for (let start = 0; start < html.length && sources.size < MAX_SOURCES; start += SLICE) {
      parser.write(html.slice(start, start + SLICE));
      await setImmediate();
    }
  }
  return [...sources.values()];
}
