import type { SecretFinding } from '../../outcome/outcome.ts';

/** Holds no character of the secret's own. */
export function findingText({ path, line, kind, masked }: SecretFinding): string {
  return `${path}${line ? `:${line}` : ''}: ${kind}${masked ? `, ${masked}` : ''}`;
}

/** Why work that adds a secret is not offered for approval, and what is left of it. */
export function stoppedText(findings: SecretFinding[]): string {
  return findings.some(({ isOwn }) => isOwn)
    ? "That is one of Lathe's own credentials, so nobody can release the patch. Tell Lathe's operator, who should replace it. " +
        'The work is kept without the credential, on no branch and in no archive.'
    : 'The work is kept, on no branch and in no archive.';
}
