import swagger from '@fastify/swagger';
import { jsonSchemaTransform, jsonSchemaTransformObject } from 'fastify-type-provider-zod';
import type { Api } from './context.ts';
import { ErrorBody } from './schemas/common.ts';

/** Describes every route that is added after it, with the role that it needs as `x-role`. */
export async function describeRoutes(api: Api): Promise<void> {
  await api.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Lathe', version: '1' },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    },
    transform(input) {
      const { role = 'admin' } = input.route.config ?? {};
      const response = { ...(input.schema?.response as object), default: ErrorBody };
      const access = { 'x-role': role, security: role === 'anyone' ? [] : [{ token: [] }] };
      // The WebSocket plugin would hide its routes.
      const hide = input.schema?.hide && !input.url.startsWith('/api/');
      return jsonSchemaTransform({ ...input, schema: { ...input.schema, ...access, response, hide } });
    },
    transformObject: jsonSchemaTransformObject,
  });
  api.get(
    '/api/openapi',
    { config: { role: 'viewer' }, schema: { summary: 'This description', tags: ['Operations'] } },
    () => api.swagger(),
  );
}
