import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { sha256 } from '../../../util/digest.ts';
import {
  type Answer,
  type Incoming,
  json,
  parseJson,
  plainText,
  Refusal,
  Violation,
} from '../http/exchange.ts';
import type { Simulation } from '../simulation.ts';
import type { LfsLink, Repository } from '../state.ts';
import { allows, covers } from '../tokens.ts';
import type { World } from '../world.ts';
import { tokenIn } from './smart-http.ts';

export const lfsBatchRoute = /^\/([^/]+)\/([^/]+)\.git\/info\/lfs\/objects\/batch$/;
/** On GitHub these links lead to other hosts. */
export const lfsObjectRoute = /^\/lfs-storage\/[0-9a-f]{64}(\/verify)?$/;

const mediaType = 'application/vnd.git-lfs+json';
const mostObjects = 100;
const linkSeconds = 3600;

const objectSchema = z.object({ oid: z.string().regex(/^[0-9a-f]{64}$/), size: z.int().min(0) });
const batchSchema = z.object({
  operation: z.enum(['download', 'upload']),
  transfers: z
    .array(z.string())
    .refine((names) => names.includes('basic'))
    .optional(),
  objects: z.array(objectSchema).min(1),
});
type LfsObject = z.infer<typeof objectSchema>;

function lfsJson(status: number, value: unknown): Answer {
  return json(status, value, { 'content-type': mediaType });
}

function requireMediaType({ headers }: Incoming): void {
  if (![headers.accept, headers['content-type']].every((type) => type?.split(';')[0] === mediaType))
    throw new Violation(406, `Accept and Content-Type must be ${mediaType}`);
}

function action(world: World, repository: Repository, object: LfsObject, method: LfsLink['method']): object {
  const secret = (): string => randomBytes(24).toString('base64url');
  const href = `${world.url}/lfs-storage/${object.oid}${method === 'POST' ? '/verify' : ''}?signature=${secret()}`;
  const authorization = method === 'GET' ? undefined : `RemoteAuth ${secret()}`;
  const expiresAt = Date.parse(world.now()) + linkSeconds * 1000;
  world.lfsLinks.set(href, { ...object, repository, method, authorization, expiresAt });
  return { href, header: authorization && { Authorization: authorization }, expires_in: linkSeconds };
}

function answerFor(world: World, repository: Repository, operation: string, object: LfsObject): object {
  const isThere = repository.lfsObjects.has(object.oid);
  const link = (method: LfsLink['method']): object => action(world, repository, object, method);
  if (operation === 'upload')
    return isThere
      ? object
      : { ...object, authenticated: true, actions: { upload: link('PUT'), verify: link('POST') } };
  return isThere
    ? { ...object, authenticated: true, actions: { download: link('GET') } }
    : { ...object, error: { code: 404, message: 'Object does not exist on the server' } };
}

export function serveLfsBatch({ world, tokens }: Simulation, request: Incoming): Answer {
  const { method, url, headers, body } = request;
  if (method !== 'POST') throw new Violation(405, 'Method Not Allowed');
  requireMediaType(request);
  const batch = batchSchema.safeParse(parseJson(body));
  if (!batch.success) throw new Violation(422, z.prettifyError(batch.error));
  const { operation, objects } = batch.data;
  if (objects.length > mostObjects) throw new Violation(413, `More than ${mostObjects} objects specified.`);

  const [, owner = '', name = ''] = lfsBatchRoute.exec(url.pathname) ?? [];
  const renamed = world.findRenamed(owner, name);
  const repository = renamed ?? world.findRepository(owner, name);
  const isOpen = repository?.isPrivate === false && operation === 'download';
  const grant = headers.authorization ? tokens.grantOf(tokenIn(headers.authorization)) : undefined;
  if (!grant && (headers.authorization || !isOpen))
    throw new Refusal(401, 'Requires authentication', { 'lfs-authenticate': 'Basic realm="GitHub"' });
  const isCovered = repository && grant && covers(grant, repository);
  if (!repository || (repository.isPrivate && !isCovered)) throw new Refusal(404, 'Not Found');
  if (renamed) {
    const location = `${world.url}/${renamed.owner}/${renamed.name}.git/info/lfs/objects/batch`;
    return plainText(307, 'Temporary Redirect', { location });
  }
  if (
    !isOpen &&
    !(isCovered && allows(grant.permissions, 'contents', operation === 'upload' ? 'write' : 'read'))
  )
    throw new Refusal(403, 'Resource not accessible by integration');
  return lfsJson(200, { objects: objects.map((object) => answerFor(world, repository, operation, object)) });
}

export function serveLfsObject(world: World, request: Incoming): Answer {
  const { method, url, headers, body } = request;
  const link = world.lfsLinks.get(url.href);
  if (link?.method !== method || link.expiresAt <= Date.parse(world.now()))
    throw new Refusal(403, 'Request has expired');
  if (headers.authorization !== link.authorization)
    throw new Violation(
      400,
      'A link to an object is on another host on GitHub, and takes only the headers that came with it',
    );
  const { oid, size, repository } = link;
  if (method === 'PUT') {
    if (body.length !== size || sha256(body) !== oid)
      throw new Violation(400, 'The content does not match its oid');
    repository.lfsObjects.set(oid, body);
    return plainText(200, 'OK');
  }
  const content = repository.lfsObjects.get(oid);
  if (!content) throw new Refusal(404, 'Object does not exist on the server');
  if (method === 'GET')
    return { status: 200, headers: { 'content-type': 'application/octet-stream' }, body: content };
  requireMediaType(request);
  return lfsJson(200, {});
}
