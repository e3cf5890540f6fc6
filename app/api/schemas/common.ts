import { z } from 'zod';

export const Timestamp = z.iso.datetime();

/** Free text of at most so many characters. Space around it is dropped, so a blank one is a missing one. */
export function text(maxLength: number): z.ZodString {
  return z.string().trim().min(1).max(maxLength);
}

/** A script's unset variable arrives as null or as an empty string. */
export function optionalText(maxLength: number): z.ZodOptional<z.ZodNullable<z.ZodString>> {
  return z.string().trim().max(maxLength).nullish();
}

const Name = z
  .string()
  .trim()
  .max(200)
  .regex(/^\P{C}*$/u, 'must be one line of printable text');
/** Whom the token's holder acts for. It is recorded beside the token's name, and decides nothing. */
export const Actor = Name.min(1);
export const OptionalActor = Name.nullish();

export const ById = z.object({ id: z.string() });

export const Paging = z.object({
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: z.string().max(200).optional().describe('The `next_cursor` of the page before'),
});

export const ErrorBody = z.object({ error: z.string(), code: z.string() }).meta({ id: 'Error' });
export type ErrorBody = z.infer<typeof ErrorBody>;

export interface Envelope<T> {
  data: T;
  timestamp: string;
}

export interface Page<T> extends Envelope<T[]> {
  next_cursor: string | null;
}

export function envelopeOf<T extends z.ZodType>(
  data: T,
): z.ZodObject<{ data: T; timestamp: typeof Timestamp }> {
  return z.object({ data, timestamp: Timestamp });
}

export function pageOf<T extends z.ZodType>(
  item: T,
): z.ZodObject<{
  data: z.ZodArray<T>;
  timestamp: typeof Timestamp;
  next_cursor: z.ZodNullable<z.ZodString>;
}> {
  return envelopeOf(z.array(item)).extend({ next_cursor: z.string().nullable() });
}

export function envelope<T>(data: T): Envelope<T> {
  return { data, timestamp: new Date().toISOString() };
}

export function page<T>(data: T[], nextCursor: string | undefined): Page<T> {
  return { ...envelope(data), next_cursor: nextCursor ?? null };
}

/** For a list whose cursor is an item's id. Anything beyond `limit` only shows that there is another page. */
export function firstPage<T extends { id: string }>(items: T[], limit: number): Page<T> {
  return page(items.slice(0, limit), items.length > limit ? items[limit - 1]?.id : undefined);
}
