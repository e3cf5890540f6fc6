import { randomBytes } from 'node:crypto';

const SLUG_LENGTH = 40;

export function newIntentId(): string {
  return `int_${randomBytes(16).toString('base64url')}`;
}

export function newRunId(): string {
  return `run_${randomBytes(12).toString('base64url')}`;
}

export function newSessionId(): string {
  return `exec_${randomBytes(12).toString('base64url')}`;
}

/** Names a direct task. The mark, six hex digits, tells it from others with the same words. */
export function slugOf(title: string, mark: string): string {
  const words = title
    .toLowerCase()
    .match(/[a-z\d]+/g)
    ?.join('-')
    .slice(0, SLUG_LENGTH)
    .replace(/-$/, '');
  return [words, mark].filter(Boolean).join('-');
}
