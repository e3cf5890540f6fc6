import { parseDocument } from 'yaml';
import { z } from 'zod';
import { UserError } from '../user-error.ts';

/** US dollars per million tokens. */
export interface Price {
  input: number;
  cacheRead: number;
  /** Absent, it is a multiple of the input price. */
  cacheWrite?: number;
  output: number;
  /** A longer prompt multiplies the price of the whole request. */
  long?: { above: number; input: number; output: number };
}

/** By the model's name. */
export type Prices = Record<string, Price>;

const AMOUNT = 'must be dollars per million tokens, such as 2.50';
/** Other tools list prices per token. Taken as they are, those would make every budget endless. */
const LOWEST_PRICE = 0.001;

const written = z
  .string()
  .regex(/^\$?\d*\.?\d+$/, AMOUNT)
  .transform((text) => Number(text.replace('$', '')));
const amount = z
  .union([z.number(), written], AMOUNT)
  .refine((usd) => usd === 0 || usd >= LOWEST_PRICE, { error: AMOUNT });
const factor = z.number('must be a number of 1 or more').min(1);

function mapping<T extends z.ZodRawShape>(shape: T): z.ZodObject<T, z.core.$strict> {
  const keys = Object.keys(shape).join(', ');
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `has ${issue.keys.join(', ')}, but takes only ${keys}`
        : `must be a mapping with the keys ${keys}`,
  });
}

const Entry = mapping({
  input: amount,
  output: amount,
  cache_read: amount.optional(),
  cache_write: amount.optional(),
  long_prompt: mapping({
    above: z.int('must be a number of tokens').positive(),
    input_factor: factor,
    output_factor: factor,
  }).optional(),
}).transform(
  ({ input, output, cache_read, cache_write, long_prompt: long }): Price => ({
    input,
    output,
    cacheRead: cache_read ?? input,
    cacheWrite: cache_write,
    long: long && { above: long.above, input: long.input_factor, output: long.output_factor },
  }),
);
const PriceFile = z.record(z.string(), Entry, 'must map the names of models to their prices');

/** The text of LATHE_PRICES_PATH, in YAML or JSON. */
export function parsePrices(text: string): Prices {
  const parsed = PriceFile.safeParse(parseYaml(text) ?? {});
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${path.join(': ') || 'It'} ${message}.`);
  throw new UserError(problems.join('\n'));
}

function parseYaml(text: string): unknown {
  const document = parseDocument(text);
  const [error] = document.errors;
  // The rest of the message quotes the file, which may be another one, with secrets.
  if (error) throw new UserError(`It is not YAML or JSON: ${error.message.split(/:?\n/)[0]}.`);
  return document.toJS();
}
