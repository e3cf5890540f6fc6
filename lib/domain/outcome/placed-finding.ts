import { z } from 'zod';
import { Finding } from './finding.ts';

export const Severity = Finding.shape.severity;
export type Severity = z.infer<typeof Severity>;

/** A finding that has been checked against the reviewed commit. Its texts are redacted and bounded. */
export const PlacedFinding = z.object({
  severity: Severity,
  title: z.string(),
  detail: z.string(),
  path: z.string().optional(),
  lines: z.object({ start: z.number(), end: z.number() }).optional(),
  /** The lines are inside one hunk of the `diff`, elsewhere in the head's `file`, or `nowhere`. */
  placement: z.enum(['diff', 'file', 'nowhere']),
  /** One that cannot be applied as it stands is only shown. */
  suggestion: z.object({ text: z.string(), canApply: z.boolean() }).optional(),
  /** The same in a later review of the same lines, and unique within one review. */
  fingerprint: z.string(),
});
export type PlacedFinding = z.infer<typeof PlacedFinding>;
export type Lines = NonNullable<PlacedFinding['lines']>;

/** Sorts the most severe first. */
export function bySeverity(a: { severity: Severity }, b: { severity: Severity }): number {
  return Severity.options.indexOf(a.severity) - Severity.options.indexOf(b.severity);
}
