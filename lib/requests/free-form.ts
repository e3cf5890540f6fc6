import { actorOf, type Caller } from '../intent/callers.ts';
import { newIntentId } from '../intent/ids.ts';
import type { Intent } from '../intent/intent.ts';
import { propose } from '../intent/lifecycle.ts';
import type { FreeFormPayload } from '../intent/payload.ts';
import { type Redactor, without } from '../redact/redactor.ts';
import type { Context } from './context.ts';
import { transact } from './decision.ts';
import { Refusal } from './refusal.ts';

const MAX_DEPTH = 20;

/** Puts something that the caller means to do before the gate. */
export async function proposeFreeForm(
  context: Context,
  caller: Caller,
  payload: FreeFormPayload,
): Promise<Intent> {
  // Redacted, it would no longer be what its caller carries out.
  const [secret] = await context.redactor.find(stringsIn(payload).join('\n'), 'payload');
  if (secret) {
    throw new Refusal(
      'INVALID_FIELD',
      `The Intent holds a secret (${secret.kind}), and would be kept for good. Name the secret instead.`,
    );
  }
  const cause = {
    ...actorOf({ ...caller, onBehalfOf: `${payload.source.type}:${payload.source.id}` }),
    reason: 'API call',
    at: context.now(),
  };
  const after = propose(newIntentId(), payload, cause);
  await transact(context, async () => ({ updates: [{ after }] }));
  return after;
}

/** A caller's result is never refused for a secret, since the work has been done. */
export async function redactedResult(
  redactor: Redactor,
  result: NonNullable<Intent['result']>,
): Promise<Intent['result']> {
  const secrets = await redactor.find(stringsIn(result).join('\n'), 'result');
  return JSON.parse(JSON.stringify(result), (_, value: unknown) => {
    if (typeof value === 'string') return without(value, secrets);
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [without(name, secrets), inner]));
  });
}

function stringsIn(value: unknown, depth = 0): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null) return [];
  if (depth > MAX_DEPTH)
    throw new Refusal('INVALID_FIELD', `The body is nested more than ${MAX_DEPTH} deep.`);
  const parts = Array.isArray(value) ? value : Object.entries(value).flat();
  return parts.flatMap((inner) => stringsIn(inner, depth + 1));
}
