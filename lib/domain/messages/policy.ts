import { excerpt } from '../outcome/excerpt.ts';
import { MISNAMED_POLICY_PATH, POLICY_PATH, type PolicyProblem } from '../policy/policy-problem.ts';
import { bullets, code, cut, paragraphs, plain } from './text/markdown.ts';

/** Why a commit gives no policy. */
export type PolicyTrouble =
  | { kind: 'invalid'; problems: PolicyProblem[] }
  | { kind: 'unreadable'; reason: string }
  | { kind: 'misnamed' };

interface CheckWords {
  title: string;
  summary: string;
}

export const POLICY_CHECK_NAME = 'Lathe / policy';
export const MISNAMED_POLICY = `Lathe reads only ${POLICY_PATH}. Rename this file.`;

const FILE = code(POLICY_PATH);
const MISNAMED_FILE = code(MISNAMED_POLICY_PATH);
const REASON_BYTES = 500;
const OFFER =
  'To try setup and verification with these settings first, comment `/lathe check`. No agent runs.';

export function policyProblem(trouble: PolicyTrouble): string {
  return paragraphs(
    'Lathe starts no new work here, because it cannot use the settings on the default branch.',
    explain(trouble),
    'Ask again once that is mended on the default branch.',
  );
}

export function triedPolicyProblem(trouble: PolicyTrouble): string {
  return paragraphs(
    'Nothing was started, since Lathe cannot use this pull request’s settings.',
    explain(trouble),
  );
}

export function failedPolicyCheck(trouble: PolicyTrouble): CheckWords {
  return {
    title: titleOf(trouble),
    summary: paragraphs(
      explain(trouble),
      'If this reaches the default branch as it is, Lathe starts no new work in this repository.',
    ),
  };
}

export function passedPolicyCheck(facts: { hasFile: boolean; touchesMisnamed: boolean }): CheckWords {
  const when = 'once this is on the default branch.';
  if (!facts.hasFile) {
    return {
      title: 'No settings file',
      summary: paragraphs(`Without ${FILE}, the default settings apply ${when}`, OFFER),
    };
  }
  return {
    title: 'The settings are valid',
    summary: paragraphs(
      `${FILE} is valid. It takes effect ${when}`,
      facts.touchesMisnamed && `Lathe does not read ${MISNAMED_FILE}.`,
      OFFER,
    ),
  };
}

function titleOf(trouble: PolicyTrouble): string {
  if (trouble.kind !== 'invalid') return `The settings file is ${trouble.kind}`;
  const { length } = trouble.problems;
  return `The settings have ${length} ${length === 1 ? 'fault' : 'faults'}`;
}

function explain(trouble: PolicyTrouble): string {
  switch (trouble.kind) {
    case 'invalid':
      return paragraphs(
        `${FILE} is not valid:`,
        bullets(excerpt(trouble.problems), problemLine),
        `To try a correction before you push it, run ${code(`lathe policy check ${POLICY_PATH}`)}.`,
      );
    case 'unreadable':
      return paragraphs(
        `${FILE} cannot be read: ${plain(cut(trouble.reason, REASON_BYTES))}`,
        'It must be an ordinary file, and the App must be allowed to read the repository’s contents.',
      );
    case 'misnamed':
      return `There is a ${MISNAMED_FILE}, but Lathe reads only ${FILE}. Rename it.`;
  }
}

function problemLine({ line, key, message }: PolicyProblem): string {
  return `Line ${line}${key && `, ${code(key)}`}: ${plain(message)}`;
}
