import { gunzipSync } from 'node:zlib';
import { type Answer, type Incoming, plainText } from '../http/exchange.ts';
import { followBranches } from '../pulls.ts';
import { SUSPENDED } from '../rest/call.ts';
import type { Simulation } from '../simulation.ts';
import { isPull, pullRef, type Repository } from '../state.ts';
import { allows, covers, type Grant } from '../tokens.ts';
import { rejectionOf } from './push-rules.ts';
import { parsePush, rejectionReport } from './receive-pack.ts';

export const gitRoute = /^\/([^/]+)\/([^/]+?)(?:\.git)?(\/info\/refs|\/git-upload-pack|\/git-receive-pack)$/;

function challenge(message: string): Answer {
  return plainText(401, message, { 'www-authenticate': 'Basic realm="GitHub"' });
}

function tokenIn(authorization: string): string {
  const encoded = /^basic (\S+)$/i.exec(authorization)?.[1] ?? '';
  return /^x-access-token:(.+)$/.exec(Buffer.from(encoded, 'base64').toString())?.[1] ?? '';
}

async function httpBackend({ git }: Repository, request: Incoming, endpoint: string): Promise<Answer> {
  const output = await git.bytes(['http-backend'], {
    input: request.body,
    // When git refuses a request it still writes the answer, and then fails.
    mayFail: true,
    env: {
      GIT_PROJECT_ROOT: git.dir,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol']?.toString(),
      REMOTE_USER: 'x-access-token',
      REQUEST_METHOD: request.method,
      PATH_INFO: endpoint,
      QUERY_STRING: request.url.search.slice(1),
      CONTENT_TYPE: request.headers['content-type'],
    },
  });
  const end = output.indexOf('\r\n\r\n');
  const lines = output.toString('latin1', 0, end).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return { status: Number.parseInt(Status, 10), headers, body: output.subarray(end + 4) };
}

/** Only the listing lags. The ref itself has moved, and the new commit can be fetched by its id. */
function withLaggingPullRefs(repository: Repository, answer: Answer): Answer {
  const body = Buffer.from(answer.body);
  for (const pull of repository.issues.filter(isPull)) {
    const at = pull.laggingSha ? body.indexOf(`${pull.headSha} ${pullRef(pull)}`) : -1;
    if (!pull.laggingSha || at < 0) continue;
    body.write(pull.laggingSha, at);
    pull.laggingSha = undefined;
  }
  return { ...answer, body };
}

function receive(
  simulation: Simulation,
  repository: Repository,
  request: Incoming,
  grant: Grant,
): Promise<Answer> {
  const { world } = simulation;
  return repository.git.exclusively(async () => {
    const push = parsePush(request.body);
    const rejection = await rejectionOf(repository, push, grant, world.switches);
    if (rejection) {
      const headers = { 'content-type': 'application/x-git-receive-pack-result' };
      return { status: 200, headers, body: rejectionReport(push, rejection) };
    }
    const answer = await httpBackend(repository, request, '/git-receive-pack');
    await followBranches(simulation, repository, grant.login ?? world.botLogin);
    return answer;
  });
}

export async function serveGit(simulation: Simulation, incoming: Incoming): Promise<Answer> {
  const { world, tokens } = simulation;
  const { url, headers, body } = incoming;
  const request = { ...incoming, body: headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body };
  const [, owner = '', name = '', endpoint = ''] = gitRoute.exec(url.pathname) ?? [];
  const renamed = world.findRenamed(owner, name);
  const repository = renamed ?? world.findRepository(owner, name);
  const isPush = endpoint === '/git-receive-pack' || url.searchParams.get('service') === 'git-receive-pack';
  const isPublic = repository?.isPrivate === false;

  const grant = headers.authorization ? tokens.grantOf(tokenIn(headers.authorization)) : undefined;
  if (headers.authorization && !grant) return challenge('Invalid username or token.');
  if (!grant && (isPush || !isPublic)) return challenge('Authentication required.');
  if (grant && world.suspended.has(grant.installationId)) return plainText(403, SUSPENDED);
  const isCovered = repository && grant && covers(grant, repository);
  if (!repository || !(isPublic || isCovered)) return plainText(404, 'Repository not found.');
  if (renamed) {
    const location = `${world.url}/${renamed.owner}/${renamed.name}.git${endpoint}${url.search}`;
    return plainText(301, 'Moved Permanently', { location });
  }

  const may = (access: 'read' | 'write'): boolean =>
    !!isCovered && allows(grant.permissions, 'contents', access);
  if (!isPush) {
    if (!isPublic && !may('read')) return plainText(403, 'Write access to repository not granted.');
    return withLaggingPullRefs(repository, await httpBackend(repository, request, endpoint));
  }
  if (!grant || !may('write'))
    return plainText(403, `Permission to ${owner}/${name}.git denied to ${grant?.login ?? world.botLogin}.`);
  if (endpoint === '/info/refs') return httpBackend(repository, request, endpoint);
  return receive(simulation, repository, request, grant);
}
