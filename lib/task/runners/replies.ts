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

/** Without `changed` a reply claims the run's edits. A script may mean that, but an agent that declines does not. */
const AskedReply = ReportedReply.meta({ required: Object.keys(ReportedReply.shape) });

/** A mistake in one costs neither the work nor the other replies. Its thread counts as unanswered. */
export const ReportedReplies = z
  .preprocess(
    (given) => (Array.isArray(given) ? given.filter((each) => ReportedReply.safeParse(each).success) : null),
    z.array(AskedReply).nullable(),
  )
  .optional()
  .describe('One for each review thread that you dealt with or decided against.');
