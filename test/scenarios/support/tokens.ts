import { execa } from 'execa';
import { expect } from 'vitest';
import { packagePath } from '../../../lib/util/package.ts';

/** Runs a short command with the stage's settings, and keeps its stdout and stderr apart. */
export function runLathe(stage, args, options = {}) {
  return execa(process.execPath, [packagePath('dist', 'app', 'cli', 'main.js'), ...args], {
    env: stage.env,
    cwd: stage.dir,
    extendEnv: false,
    reject: false,
    ...options,
  });
}

/** Gives the secret. */
export async function createToken(stage, name, role) {
  const { exitCode, stdout, stderr } = await runLathe(stage, ['token', 'create', name, '--role', role]);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}

export async function revokeToken(stage, name) {
  const { exitCode, stderr } = await runLathe(stage, ['token', 'revoke', name]);
  expect(exitCode, stderr).toBe(0);
}

/** Logs in as the dashboard does. `cookie` and `csrf` are the values of the headers that a browser would send. */
export async function logIn(origin, token, headers = {}) {
  const response = await fetch(`${origin}/api/login`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ token }),
  });
  const body = await response.json();
  const [setCookie] = response.headers.getSetCookie();
  return {
    ...body,
    status: response.status,
    setCookie,
    cookie: setCookie?.split(';')[0],
    csrf: body.data?.csrf_token,
  };
}
