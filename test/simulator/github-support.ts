import { createPrivateKey, sign } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { connectGitHub } from '../../lib/infra/github/connect.ts';
import { startGitHub } from '../../lib/simulator/github/index.ts';

export function appJwt(app, claims = {}, key = app.privateKey) {
  const now = Math.floor(Date.now() / 1000);
  const signed = [{ alg: 'RS256' }, { iss: app.id, iat: now - 60, exp: now + 540, ...claims }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${sign('RSA-SHA256', Buffer.from(signed), createPrivateKey(key)).toString('base64url')}`;
}

/** A simulator and a receiver for its webhooks. A test that breaks a rule must take that out of `violations`. */
export async function bareGitHub(options = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-github-'));
  const github = await startGitHub({ dir: join(dir, 'github'), ...options });
  const received = [];
  const receiver = createServer(async (request, response) => {
    received.push({ headers: request.headers, body: await text(request) });
    response.writeHead(202).end();
  }).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  const hookUrl = `http://127.0.0.1:${receiver.address().port}/hook`;
  github.deliverTo(hookUrl);
  onTestFinished(async () => {
    await github.close();
    receiver.close();
    await rm(dir, { recursive: true });
    expect(github.violations).toEqual([]);
  });

  async function api(token, route, body, signal) {
    const [method, path] = route.split(' ');
    const response = await fetch(`${github.url}/api/v3${path}`, {
      method,
      headers: token ? { authorization: `Bearer ${token}` } : {},
      body: body && JSON.stringify(body),
      signal,
    });
    const raw = await response.text();
    return { status: response.status, headers: response.headers, raw, body: JSON.parse(raw) };
  }

  /** Runs git in a scratch folder, and gives its result even if it fails. */
  function git(token, ...args) {
    const basic = Buffer.from(`x-access-token:${token}`).toString('base64');
    const auth = token ? ['-c', `http.extraHeader=Authorization: Basic ${basic}`] : [];
    const identity = ['-c', 'user.name=bot', '-c', 'user.email=bot@example.com'];
    const env = { PATH: process.env.PATH, HOME: dir, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0' };
    return execa('git', [...auth, ...identity, ...args], { cwd: dir, env, extendEnv: false, reject: false });
  }

  return { github, dir, received, hookUrl, api, git };
}

/** Adds the repository `acme/shop`, its pull request 1 from the branch `fix`, a token and Lathe's client. */
export async function githubWithPull({ isPrivate = false, fork = false, ...options } = {}) {
  const base = await bareGitHub(options);
  const { github, api } = base;
  const files = { 'README.md': 'Shop\n', '.github/workflows/ci.yml': 'on: push\n' };
  const repo = await github.createRepository({ owner: 'acme', name: 'shop', private: isPrivate, files });
  const pr = await repo.openPullRequest({ author: 'writer', head: 'fix', files: { 'a.txt': 'a\n' }, fork });
  const mint = (narrowing) =>
    api(appJwt(github.app), `POST /app/installations/${repo.installationId}/access_tokens`, narrowing);
  const { token } = (await mint()).body;
  const inRepo = (route, body, signal) => api(token, route.replace(' ', ' /repos/acme/shop'), body, signal);
  const client = connectGitHub({ apiUrl: `${github.url}/api/v3`, app: github.app }).repository(repo);
  return { ...base, repo, pr, mint, token, inRepo, client };
}
