import { randomBytes } from 'node:crypto';

export function newIntentId(): string {
  return `int_${randomBytes(16).toString('base64url')}`;
}

export function newRunId(): string {
  return `run_${randomBytes(12).toString('base64url')}`;
}

export function newSessionId(): string {
  return `exec_${randomBytes(12).toString('base64url')}`;
}
