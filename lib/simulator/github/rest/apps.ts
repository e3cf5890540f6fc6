import { randomBytes } from 'node:crypto';
import { found, Refusal } from '../http/exchange.ts';
import { appJson, installationJson, type Json } from '../json/accounts.ts';
import { repositoryJson } from '../json/repositories.ts';
import { type Permissions, type Repository, timestamp } from '../state.ts';
import { allows } from '../tokens.ts';
import type { Delivery } from '../webhooks.ts';
import { type Call, type Reply, type Routes, SUSPENDED } from './call.ts';
import { link, pageOf, pageSize } from './paging.ts';

interface TokenRequest {
  repositories?: string[];
  repository_ids?: number[];
  permissions?: Permissions;
}

/** Undefined when the request names none, and so gets them all. */
function chosenRepositories(installed: Repository[], request: TokenRequest): Repository[] | undefined {
  const wanted = [...(request.repositories ?? []), ...(request.repository_ids ?? [])];
  if (wanted.length === 0) return undefined;
  return wanted.map((key) => {
    const repository = installed.find(({ id, name }) => key === id || key === name);
    if (repository) return repository;
    throw new Refusal(
      422,
      'There is at least one repository that does not exist or is not accessible to the parent installation.',
    );
  });
}

function createToken(call: Call): Reply {
  const { world, tokens } = call;
  const request = call.body as TokenRequest;
  const installationId = Number(call.param('installation_id'));
  if (![...world.installations.values()].includes(installationId)) throw new Refusal(404, 'Not Found');
  if (world.suspended.has(installationId)) throw new Refusal(403, SUSPENDED);

  const permissions: Permissions = { metadata: 'read', ...(request.permissions ?? world.app.permissions) };
  if (!Object.entries(permissions).every(([name, access]) => allows(world.app.permissions, name, access))) {
    throw new Refusal(422, 'The permissions requested are not granted to this installation.');
  }
  const installed = world.repositories.filter((each) => each.installationId === installationId);
  const chosen = chosenRepositories(installed, request);
  const repositoryIds = chosen?.map(({ id }) => id);
  const { token, expiresAt } = tokens.issue(world.app, { installationId, permissions, repositoryIds });
  const body = {
    token,
    expires_at: timestamp(expiresAt),
    permissions,
    repository_selection: chosen ? 'selected' : 'all',
    repositories: chosen?.map((repository) => repositoryJson(world, repository)),
  };
  return { status: 201, body };
}

/** By the documented ranges, so an attempt that got no answer is under neither filter. */
function outcomeOf({ status = 0 }: Delivery): string | undefined {
  if (status < 200) return undefined;
  return status < 400 ? 'success' : 'failure';
}

function deliveryJson(delivery: Delivery): Json {
  const { id, guid, event, action, status = 0, payload } = delivery;
  const failure = status ? `Invalid HTTP Response: ${status}` : 'failed to connect to host';
  return {
    ...{ id, guid, event, action },
    delivered_at: delivery.createdAt,
    redelivery: delivery.isRedelivery,
    duration: (delivery.durationMs ?? 0) / 1000,
    status: status >= 200 && status < 300 ? 'OK' : failure,
    status_code: status,
    installation_id: payload.installation.id,
    repository_id: payload.repository.id,
  };
}

/** Newest first, and paged by a cursor. */
function listDeliveries(call: Call): Reply {
  const { url } = call;
  const outcome = url.searchParams.get('status');
  const cursor = url.searchParams.get('cursor');
  const all = call.webhooks.deliveries
    .filter(({ durationMs }) => durationMs !== undefined)
    .filter((delivery) => !outcome || outcomeOf(delivery) === outcome)
    .toReversed();
  const start = cursor ? all.findIndex(({ id }) => `v1_${id}` === cursor) : 0;
  if (start < 0) throw new Refusal(400, 'Invalid cursor');
  const end = start + pageSize(url);
  const next = all[end];
  return {
    body: all.slice(start, end).map(deliveryJson),
    headers: next && { link: link(url, 'next', 'cursor', `v1_${next.id}`) },
  };
}

function redeliver(call: Call): Reply {
  const delivery = found(call.webhooks.deliveries.find(({ id }) => String(id) === call.param('delivery_id')));
  void call.webhooks.redeliver(delivery, false);
  return { status: 202, body: {} };
}

function convertManifest({ world, param }: Call): Reply {
  const expiresAt = world.manifestCodes.get(param('code')) ?? 0;
  if (expiresAt < Date.now()) throw new Refusal(404, 'Not Found');
  world.manifestCodes.delete(param('code'));
  const secrets = {
    client_secret: randomBytes(20).toString('hex'),
    webhook_secret: world.app.webhookSecret,
    pem: world.app.privateKey,
  };
  return { status: 201, body: { ...appJson(world), ...secrets } };
}

export const appRoutes = {
  'apps/create-from-manifest': convertManifest,
  'apps/create-installation-access-token': createToken,
  'apps/list-webhook-deliveries': listDeliveries,
  'apps/redeliver-webhook-delivery': redeliver,

  'apps/get-authenticated'(call: Call): Reply {
    return { body: { ...appJson(call.world), installations_count: call.world.installations.size } };
  },

  'apps/get-webhook-config-for-app'(call: Call): Reply {
    return { body: { url: call.world.hookUrl, content_type: 'json', insecure_ssl: '0', secret: '********' } };
  },

  'apps/get-installation'(call: Call): Reply {
    const wanted = Number(call.param('installation_id'));
    const [account, id] = found([...call.world.installations].find(([, each]) => each === wanted));
    return { body: installationJson(call.world, account, id) };
  },

  'apps/get-repo-installation'({ world, param }: Call): Reply {
    const { owner, installationId } = found(world.findRepository(param('owner'), param('repo')));
    if (world.installations.get(owner) !== installationId) throw new Refusal(404, 'Not Found');
    return { body: installationJson(world, owner, installationId) };
  },

  'apps/list-installations'(call: Call): Promise<Reply> {
    return pageOf(call, [...call.world.installations], ([account, id]) =>
      installationJson(call.world, account, id),
    );
  },
} satisfies Routes;
