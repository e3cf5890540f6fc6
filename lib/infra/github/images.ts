import { filetypemime } from 'magic-bytes.js';
import { imageSources, isAttachment } from './attachments.ts';
import type { Image, Images } from './github.ts';
import { bodyUntil } from './http/body-until.ts';
import { type GitHubApi, webUrlOf } from './http/octokit.ts';

const MAX_IMAGES = 8;
/** The model APIs refuse an image that is over 5 MB in base64. */
const MAX_BYTES = 3_500_000;
const MAX_REDIRECTS = 3;
const DEADLINE_MS = 20_000;

const EXTENSIONS: Record<string, Image['extension']> = {
  'image/png': 'png',
  'image/jpeg': 'jpg',
  'image/gif': 'gif',
  'image/webp': 'webp',
};

/** The end of a sentence that starts "image 2". */
type Reason = string;

export async function downloadImages(api: GitHubApi, html: string[]): Promise<Images> {
  const web = webUrlOf(api);
  const sources = await imageSources(html, web);
  const wanted = sources.filter((source) => isAttachment(source, web)).slice(0, MAX_IMAGES);
  const signal = AbortSignal.timeout(api.deadlineMs ?? DEADLINE_MS);

  async function obtain(source: string): Promise<Image | Reason> {
    if (!isAttachment(source, web)) return 'is not on GitHub';
    if (!wanted.includes(source)) return `is past the limit of ${MAX_IMAGES} images`;
    return download(source, web, signal).catch(() =>
      failure(signal.aborted ? 'too slow' : 'connection failed'),
    );
  }

  const results = await Promise.all(sources.map(obtain));
  return {
    images: results.filter((result) => typeof result !== 'string'),
    skipped: results.flatMap((result, at) => (typeof result === 'string' ? `image ${at + 1} ${result}` : [])),
  };
}

/** Sends no token, and holds each redirect to the same rule as the first address. */
async function download(
  address: string,
  web: URL,
  signal: AbortSignal,
  redirects = 0,
): Promise<Image | Reason> {
  const answer = await fetch(address, { redirect: 'manual', signal });
  const { ok, status, headers } = answer;
  const body = bodyUntil(signal, answer);
  if (ok && body) return readImage(body);
  await body?.cancel();
  const location = status < 400 && headers.get('location');
  if (!location) return failure(String(status));
  const next = new URL(location, address).href;
  if (!isAttachment(next, web)) return failure('redirected to a sign-in page or another site');
  return redirects < MAX_REDIRECTS
    ? download(next, web, signal, redirects + 1)
    : failure('too many redirects');
}

async function readImage(stream: AsyncIterable<Uint8Array>): Promise<Image | Reason> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_BYTES) return `is larger than ${MAX_BYTES / 1e6} MB`;
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const extension = filetypemime(bytes)
    .map((type) => EXTENSIONS[type])
    .find(Boolean);
  return extension ? { extension, bytes } : 'is not a PNG, JPEG, GIF or WebP';
}

function failure(cause: string): Reason {
  return `could not be downloaded (${cause})`;
}
