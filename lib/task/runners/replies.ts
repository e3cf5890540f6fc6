import { z } from 'zod';

const ReportedReply = z.object({
  // A script may well quote the id.
  thread: z.coerce.number().describe('The id of the review thread, or of the review.'),
  reply: z.string().describe('What you did about it, or why not, in Markdown.'),
  changed: z
    .boolean()
    .nullish()
    .describe('True if your edits deal with it, and false if you made none for it.'),
});

/** A mistake in one costs neither the work nor the other replies. Its thread counts as unanswered. */
export const ReportedReplies = z
  .preprocess(
    (given) => (Array.isArray(given) ? given.filter((each) => ReportedReply.safeParse(each).success) : null),
    z.array(ReportedReply).nullable(),
  )
  .optional()
  .describe('One for each review thread that you dealt with or decided against.');
