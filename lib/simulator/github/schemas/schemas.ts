// The generated files are cut from GitHub's OpenAPI descriptions (MIT, Octokit contributors) by
// scripts/generate-github-schemas.mjs. Each names its source and carries the licence.
import { Ajv2020, type Options } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import restSubset from './rest.generated.json' with { type: 'json' };
import webhookSubset from './webhooks.generated.json' with { type: 'json' };

interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
  [keyword: string]: unknown;
}

interface Operation {
  method: string;
  path: string;
  query: Schema;
  body?: Schema;
  responses: Record<string, Schema>;
}

export type OperationId = keyof typeof restSubset.operations;
export type EventName = keyof typeof webhookSubset.events;

export const operations: Record<OperationId, Operation> = restSubset.operations;

/** Ajv compiles a schema on first use and keeps it, so all simulators in a process share the work. */
function checker(
  named: object,
  options: Options = {},
): (schema: Schema, value: unknown) => string | undefined {
  const ajv = new Ajv2020({
    strict: false,
    validateSchema: false,
    meta: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
    ...options,
  });
  formats.default(ajv);
  // GitHub's own bot addresses hold brackets, which the format forbids.
  ajv.addFormat('email', true);
  for (const [id, schema] of Object.entries(named)) ajv.addSchema(schema, id);
  return (schema, value) =>
    ajv.validate(schema, value) ? undefined : ajv.errorsText(ajv.errors, { dataVar: '' });
}

const checkRest = checker(restSubset.schemas);
const checkQuery = checker(restSubset.schemas, { coerceTypes: true });
const checkWebhook = checker(webhookSubset.schemas);

/** GitHub ignores keys that it does not know, which would hide a misspelt one. */
function unknownKeys({ properties, items }: Schema, value: unknown, at: string = ''): string[] {
  if (typeof value !== 'object' || value === null || !(properties || items)) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    const schema = items ?? properties?.[key];
    return schema ? unknownKeys(schema, inner, `${at}/${key}`) : [`${at}/${key}`];
  });
}

export function requestProblem(id: OperationId, query: URLSearchParams, body: unknown): string | undefined {
  const operation = operations[id];
  const parameters = Object.fromEntries(query);
  const unknown = [
    ...unknownKeys(operation.query, parameters),
    ...unknownKeys(operation.body ?? { properties: {} }, body),
  ];
  if (unknown.length > 0) return `${unknown.join(', ')} is not a permitted key`;
  return checkQuery(operation.query, parameters) ?? (operation.body && checkRest(operation.body, body));
}

export function responseProblem(id: OperationId, status: number, body: unknown): string | undefined {
  const schema = operations[id].responses[status];
  return schema ? checkRest(schema, body) : `${status} is not a documented status`;
}

export function webhookProblem(event: EventName, payload: unknown): string | undefined {
  return checkWebhook(webhookSubset.events[event], payload);
}
