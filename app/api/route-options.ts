import type { FastifyContextConfig, FastifySchema } from 'fastify';
import type { z } from 'zod';

type Role = NonNullable<FastifyContextConfig['role']>;
type Options<Schema> = { config: FastifyContextConfig; schema: Schema };

/** A route's options, from the least role that it needs. `responds` is the body of its 200. */
interface RouteOptions {
  <Body extends z.ZodType, Schemas extends FastifySchema>(
    role: Role,
    summary: string,
    schemas: { responds: Body } & Schemas,
  ): Options<Omit<Schemas, 'responds'> & { response: { 200: Body } }>;
  <Schemas extends FastifySchema>(role: Role, summary: string, schemas: Schemas): Options<Schemas>;
}

/** For the routes that OpenAPI lists under one tag. */
export function routesTagged(tag: string): RouteOptions {
  return (role: Role, summary: string, { responds, ...schemas }: { responds?: z.ZodType }) => ({
    config: { role },
    schema: Object.assign({ summary, tags: [tag] }, schemas, responds && { response: { 200: responds } }),
  });
}
