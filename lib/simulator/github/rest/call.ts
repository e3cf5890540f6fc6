import type { RestEndpointMethodTypes as Methods } from '@octokit/rest';
import { type Answer, found, Refusal } from '../http/exchange.ts';
import type { OperationId } from '../schemas/schemas.ts';
import type { Simulation } from '../simulation.ts';
import { type Access, type Pull, pullsOf, type Repository } from '../state.ts';
import { allows, covers, type Grant, jwtProblem } from '../tokens.ts';

export const SUSPENDED = 'This installation has been suspended';

/** A REST request that has passed its schema. */
export interface Call extends Simulation {
  url: URL;
  /** A parameter of the path, decoded. */
  param(name: string): string;
  body: unknown;
  authorization?: string;
  accept: string;
}

/** What a request may hold, by the name that Octokit has for it. */
export type Sent<
  Topic extends keyof Methods,
  Name extends keyof Methods[Topic],
> = Methods[Topic][Name] extends { parameters: infer Fields } ? Fields : never;

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body: unknown;
}

/** A redirect or a file's own bytes, for which there is no schema. */
export interface Verbatim {
  verbatim: Answer;
}

export const NO_CONTENT: Verbatim = { verbatim: { status: 204, headers: {}, body: '' } };

export type Routes = Partial<
  Record<OperationId, (call: Call) => Reply | Verbatim | Promise<Reply | Verbatim>>
>;

export function authenticateApp({ world }: Simulation, authorization: string = ''): void {
  const problem = jwtProblem(/^bearer (\S+)$/i.exec(authorization)?.[1] ?? '', world.registeredApp);
  if (problem) throw new Refusal(401, problem);
}

export function authenticateInstallation({
  authorization,
  tokens,
  world,
}: Pick<Call, 'authorization' | 'tokens' | 'world'>): Grant {
  if (!authorization) throw new Refusal(401, 'Requires authentication');
  const grant = tokens.grantOf(/^(?:bearer|token) (\S+)$/i.exec(authorization)?.[1] ?? '');
  if (!grant) throw new Refusal(401, 'Bad credentials');
  if (world.suspended.has(grant.installationId)) throw new Refusal(403, SUSPENDED);
  return grant;
}

export function requirePermission(call: Call, name: string, access: Access): void {
  if (allows(authenticateInstallation(call).permissions, name, access)) return;
  const headers = { 'x-accepted-github-permissions': `${name}=${access}` };
  throw new Refusal(403, 'Resource not accessible by integration', headers);
}

/** The repository in the path, if the token reaches it with that permission. */
export function repositoryOf(call: Call, permission: string, access: Access): Repository {
  const grant = authenticateInstallation(call);
  const repository = found(call.world.findRepository(call.param('owner'), call.param('repo')));
  if (!covers(grant, repository)) throw new Refusal(404, 'Not Found');
  requirePermission(call, permission, access);
  return repository;
}

export function pullOf(call: Call, access: Access): [Repository, Pull] {
  const repository = repositoryOf(call, 'pull_requests', access);
  const number = Number(call.param('pull_number'));
  return [repository, found(pullsOf(repository).find((each) => each.number === number))];
}
