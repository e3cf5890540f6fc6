import { type SendOptions, send } from '@fastify/send';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { packagePath } from '../../lib/util/package.ts';
import { identify } from './access.ts';
import type { Api, ApiContext } from './context.ts';

const PAGES = [
  ...['/', '/approvals', '/questions', '/audit'],
  ...['/intents', '/intents/:id', '/runs', '/runs/:id', '/sprites', '/sprites/:id'],
  ...['/skills', '/skills/:owner/:repo/:name', '/evals', '/evals/:owner/:repo/:id'],
];

/** A browser cannot answer a 401, so a page lets anyone ask, and sends a stranger to log in. */
const config = { role: 'anyone' } as const;
const tags = ['Dashboard'];

/** Serves the built dashboard. Every page is the same document, which holds no data. */
export async function dashboardPages(api: Api, context: ApiContext): Promise<void> {
  api.get('/login', { config, schema: { tags, summary: 'The login page' } }, (_, reply) => sendPage(reply));

  for (const path of PAGES) {
    const schema = { tags, summary: 'A page, or a redirect to the login page' };
    api.get(path, { config, schema }, async (request, reply) => {
      if (await identify(context, request)) return sendPage(reply);
      return reply.redirect(`/login?next=${encodeURIComponent(request.url)}`);
    });
  }

  const params = z.object({ name: z.string() });
  const schema = { tags, summary: 'A script, style, font or image', params };
  api.get('/assets/:name', { config, schema }, (request, reply) => {
    const { name } = request.params;
    if (!/^[\w-]+\.\w+$/.test(name)) return reply.callNotFound();
    // Its name holds a hash of its content.
    return sendFile(reply, `assets/${name}`, { maxAge: '1y', immutable: true });
  });
}

function sendPage(reply: FastifyReply): Promise<FastifyReply> {
  return sendFile(reply, 'index.html', { cacheControl: false, etag: false, lastModified: false });
}

/** `@fastify/static` wraps this same library, but has dependencies that need Node 22. */
async function sendFile(reply: FastifyReply, name: string, options: SendOptions): Promise<FastifyReply> {
  const root = packagePath('dist', 'dashboard');
  const { statusCode, headers, stream } = await send(reply.request.raw, `/${name}`, { root, ...options });
  if (statusCode !== 404) return reply.code(statusCode).headers(headers).send(stream);
  reply.callNotFound();
  return reply;
}
