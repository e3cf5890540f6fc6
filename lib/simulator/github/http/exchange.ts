import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

export interface Incoming {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: Buffer | string;
}

export function plainText(status: number, text: string, headers?: Record<string, string>): Answer {
  return { status, headers: { 'content-type': 'text/plain; charset=utf-8', ...headers }, body: `${text}\n` };
}

/** Writes a bigint as a bare number, which `JSON.stringify` cannot. */
export function json(status: number, value: unknown, headers?: Record<string, string>): Answer {
  const mark = randomUUID();
  const marked = JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? `${mark}${each}` : each));
  const body = marked.replaceAll(new RegExp(`"${mark}(\\d+)"`, 'g'), '$1');
  return { status, headers: { 'content-type': 'application/json; charset=utf-8', ...headers }, body };
}

/** An error that a correct client can get in the normal course of things. */
export class Refusal extends Error {
  readonly status: number;
  readonly headers?: Record<string, string>;
  errors?: unknown[];

  constructor(status: number, message: string, headers?: Record<string, string>) {
    super(message);
    this.status = status;
    this.headers = headers;
  }
}

/** A refusal of a request that breaks GitHub's rules, which only a bug sends. It is also recorded in `violations`. */
export class Violation extends Refusal {}

/** A 422 whose cause is not in `message` but in `errors`, which holds objects or bare strings. */
export function unprocessable(error: string | Record<string, string>): Refusal {
  const message = typeof error === 'string' ? 'Unprocessable Entity' : 'Validation Failed';
  return Object.assign(new Refusal(422, message), { errors: [error] });
}

export function parseJson(body: Buffer): unknown {
  try {
    return body.length > 0 ? JSON.parse(body.toString()) : {};
  } catch {
    throw new Violation(400, 'Problems parsing JSON');
  }
}

export function found<T>(value: T | undefined): T {
  if (value === undefined) throw new Refusal(404, 'Not Found');
  return value;
}
