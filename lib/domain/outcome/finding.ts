import { z } from 'zod';

export const Severity = z.enum(['blocker', 'major', 'minor', 'nit']);
export type Severity = z.infer<typeof Severity>;

/** One point of a review. */
export const Finding = z.object({
  severity: Severity,
  title: z.string(),
  detail: z.string(),
  path: z.string().optional(),
  line: z.int().positive().optional(),
  endLine: z.int().positive().optional(),
  /** The exact replacement for lines `line` to `endLine` of the head's file. Empty to delete them. */
  suggestion: z.string().optional(),
});
export type Finding = z.infer<typeof Finding>;

/** A finding that has been checked against the reviewed commit. Its texts are redacted and bounded. */
export const PlacedFinding = Finding.pick({ severity: true, title: true, detail: true, path: true }).extend({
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
