import type { FastifyContextConfig, FastifySchema } from 'fastify';
import type { z } from 'zod';

/** A route's options, from the least role that it needs. `responds` is the body of its 200. */
type RouteOptions = <Body extends z.ZodType, Schemas extends FastifySchema>(
  role: NonNullable<FastifyContextConfig['role']>,
  summary: string,
  schemas: { responds: Body } & Schemas,
) => {
  config: FastifyContextConfig;
  schema: Omit<{ responds: Body } & Schemas, 'responds'> & { response: { 200: Body } };
};

/** For the routes that OpenAPI lists under one tag. */
export function routesTagged(tag: string): RouteOptions {
  return (role, summary, { responds, ...schemas }) => ({
    config: { role },
    schema: { summary, tags: [tag], ...schemas, response: { 200: responds } },
  });
}
