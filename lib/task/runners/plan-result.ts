import { z } from 'zod';

const MAX_FILES = 100;
/** The list is a contract, so it is refused where any other text would be cut. */
const MAX_PATH_BYTES = 6000;

/** A plan as the agent is asked for it. */
export const ReportedPlan = z.object({
  workflow: z.string().describe('The id of the workflow that you chose.'),
  reason: z.string().describe('Why that workflow fits, in one sentence.'),
  approach: z.string().describe('How you read the request, and how it is met, in Markdown.'),
  steps: z.array(z.string()).describe('In order, one sentence each.'),
  files: z
    .array(
      z.object({
        path: z.string().describe("From the repository's root, with no wildcard. A folder ends in /."),
        change: z.string().describe('What happens to it, in a few words.'),
      }),
    )
    .max(MAX_FILES, `lists more than ${MAX_FILES} files: name their folders instead`)
    .refine(
      (files) => Buffer.byteLength(files.map(({ path }) => path).join('')) <= MAX_PATH_BYTES,
      'has too many long paths: name their folders instead',
    )
    .describe('Every file that is added, changed or deleted, tests and lockfiles too.'),
  acceptance: z.array(z.string()).describe('Conditions that show the work is done. Each can be checked.'),
  risks: z.array(z.string()).nullish().describe('What could go wrong, and what you assumed.'),
});
export type ReportedPlan = z.infer<typeof ReportedPlan>;
