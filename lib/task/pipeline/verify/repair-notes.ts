import { findingText } from '../../../domain/messages/result/secrets.ts';
import {
  failureText,
  furtherFailures,
  furtherFailureText,
  testsText,
} from '../../../domain/messages/result/verification.ts';
import { bullets, code, paragraphs } from '../../../domain/messages/text/markdown.ts';
import { excerpt } from '../../../domain/outcome/excerpt.ts';
import { failedBefore, failureIn, type Verification } from '../../../domain/outcome/verification.ts';
import { OUTPUT_BYTES } from '../codebase.ts';
import { REMOVED } from '../own-credentials.ts';
import type { Work } from '../progress.ts';

const SHOWN_TESTS = 30;
const FURTHER_FAILURES = 5;

/** What an agent is to mend in a round of repair. */
export interface RepairItems {
  /** One that failed. */
  verification?: Verification;
  secrets?: Work['secrets'];
  /** The files in which its merge has left a conflict. */
  unresolved: string[];
}

export function repairNotes({ verification, secrets, unresolved }: RepairItems): string {
  const failure = failureIn(verification);
  const further = verification ? furtherFailures(verification).slice(0, FURTHER_FAILURES) : [];
  return paragraphs(
    '## Your work did not pass',
    verification?.turn === 0
      ? 'Git has merged the base with no conflict, and Lathe has checked the result in a fresh checkout.'
      : 'You have already worked on the request, and Lathe has checked the result in a fresh checkout.',
    unresolved.length > 0 &&
      `**Your merge has left conflicts.** Resolve them:\n\n${bullets(excerpt(unresolved), code)}`,
    secrets &&
      paragraphs(
        '**Your change adds what looks like a secret.** Take it out, or write a placeholder such as `<token>`:',
        bullets(secrets, (finding) => code(findingText(finding))),
        secrets.first.some(({ isOwn }) => isOwn) && `Where Lathe has put \`${REMOVED}\`, do the same.`,
      ),
    verification && failure && failureText(verification, failure, OUTPUT_BYTES),
    ...further.map((each) => furtherFailureText(each, OUTPUT_BYTES / 2)),
    verification && testsText(verification, SHOWN_TESTS),
    'Mend the cause, and do not weaken the checks. Your summary replaces the last one, so cover the whole change.',
    failedBefore(verification) &&
      'If all that fails is older than your change and outside the request, leave it, and set `failure_is_old`.',
  );
}
