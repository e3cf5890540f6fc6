import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'vitest';

export const ADMIN_TOKEN = 'made-up-admin-token-of-the-scenarios';

/** Calls a Lathe's API as a script would. Each call gives the status, the headers and the body's fields. */
export function apiAt(origin, token = ADMIN_TOKEN) {
  async function call(method, path, body = undefined) {
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { 'content-type': 'application/json' }),
    };
    const response = await fetch(origin + path, {
      method,
      headers,
      body: body && JSON.stringify(body),
      redirect: 'manual',
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json') && text;
    return { ...(isJson ? JSON.parse(text) : { text }), status: response.status, headers: response.headers };
  }
  return {
    origin,
    token,
    call,
    as: (other) => apiAt(origin, other),
    get: (path) => call('GET', path),
    post: (path, body) => call('POST', path, body),
    put: (path, body) => call('PUT', path, body),
    delete: (path) => call('DELETE', path),
    /** The `data` at a path, once it passes the test. */
    async until(path, passes) {
      for (; ; await new Promise((resolve) => setTimeout(resolve, 50))) {
        const { data } = await call('GET', path);
        if (data && passes(data)) return data;
      }
    },
  };
}

export async function scrape(api) {
  const { text, headers } = await api.get('/metrics');
  expect(headers.get('content-type')).toContain('text/plain; version=0.0.4');
  return Object.fromEntries(
    [...text.matchAll(/^([^#\s].*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );
}

/** As a browser does, to have a connection ready for its next request. */
export async function connectAndSayNothing(url) {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname).on('error', () => {});
  await once(socket, 'connect');
  return socket;
}
