import { type Answer, Fault, type Incoming, json, parseJson } from '../http/exchange.ts';
import { type OperationId, operations, requestProblem, responseProblem } from '../schemas/schemas.ts';
import type { Simulation } from '../simulation.ts';
import { actionRoutes } from './actions.ts';
import { appRoutes } from './apps.ts';
import type { Routes } from './call.ts';
import { checkRoutes } from './checks.ts';
import { commentRoutes } from './comments.ts';
import { contentRoutes } from './contents.ts';
import { issueRoutes } from './issues.ts';
import { objectRoutes } from './objects.ts';
import { pullRoutes } from './pulls.ts';
import { refRoutes } from './refs.ts';
import { repositoryRoutes } from './repositories.ts';
import { reviewRoutes } from './reviews.ts';

const handlers: Required<Routes> = {
  ...appRoutes,
  ...repositoryRoutes,
  ...commentRoutes,
  ...checkRoutes,
  ...issueRoutes,
  ...pullRoutes,
  ...reviewRoutes,
  ...contentRoutes,
  ...objectRoutes,
  ...refRoutes,
  ...actionRoutes,
};

/** Methods and paths come from GitHub's description. Only refs and files' paths may hold slashes. */
const routes = Object.entries(operations).map(([id, { method, path }]) => {
  const pattern = path.replaceAll(
    /\{(\w+)\}/g,
    (_, name) => `(?<${name}>${['ref', 'branch', 'path'].includes(name) ? '.+' : '[^/]+'})`,
  );
  return { id: id as OperationId, method, pattern: new RegExp(`^${pattern}$`) };
});

export async function serveRest(simulation: Simulation, request: Incoming, path: string): Promise<Answer> {
  const route = routes.find(({ method, pattern }) => method === request.method && pattern.test(path));
  if (!route) throw new Fault(404, 'The simulator has no such route');
  const { url, headers } = request;
  const body = parseJson(request.body);
  const invalid = requestProblem(route.id, url.searchParams, body);
  if (invalid) throw new Fault(422, `Invalid request: ${invalid}`);

  const params = route.pattern.exec(path)?.groups ?? {};
  const param = (name: string): string => decodeURIComponent(params[name] ?? '');
  const reply = await handlers[route.id]({
    ...simulation,
    url,
    param,
    body,
    authorization: headers.authorization,
    accept: headers.accept ?? '',
  });
  if ('verbatim' in reply) return reply.verbatim;

  const answer = json(reply.status ?? 200, reply.body, reply.headers);
  const problem = responseProblem(route.id, answer.status, JSON.parse(answer.body.toString()));
  if (problem) throw new Fault(500, `The simulator's response fails GitHub's schema: ${problem}`);
  return answer;
}
