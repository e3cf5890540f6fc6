import { proseParser } from '../text/prose.ts';
import { defused } from './defuse.ts';

const SIGN_OFF = /^signed-off-by: *([\p{L}\p{N}][\p{L}\p{M}\p{N} .,'’・_-]{0,80}?) *<([\w.+'-]+@[\w.-]+)>$/iu;
const ANY_SIGN_OFF = /signed-off-by:.{0,200}@/i;
const NO_REPLY = /^(?:\d+\+)?([^@]+)@users\.noreply\./i;

const parseBlocks = proseParser(['inline']);

export interface Person {
  name: string;
  email: string;
}

/**
 * The sign-off in a request that is its requester's own, and whether it has any other. GitHub does not tell a
 * person's addresses, so a name or an address that it does tell is enough. One in a quote or in code is neither.
 */
export function signOffIn(
  request: string,
  requester: Person & { login: string },
): { own?: Person; hasOthers: boolean } {
  if (!ANY_SIGN_OFF.test(request)) return { hasOthers: false };
  const signers = spokenLines(request)
    .filter((line) => ANY_SIGN_OFF.test(line))
    .map((line) => {
      const [, name, email] = SIGN_OFF.exec(line.trim()) ?? [];
      const signer = name && email && defused(name) === name ? { name, email } : undefined;
      return signer && isSame(signer, requester) ? signer : undefined;
    });
  return { own: signers.find(Boolean), hasOthers: signers.includes(undefined) };
}

function spokenLines(markdown: string): string[] {
  let quotes = 0;
  return (parseBlocks(markdown) ?? []).flatMap(({ type, nesting, content }) => {
    if (type.startsWith('blockquote')) quotes += nesting;
    return type === 'inline' && quotes === 0 ? content.split('\n') : [];
  });
}

function isSame(signer: Person, { name, email, login }: Person & { login: string }): boolean {
  const equal = (a: string, b: string): boolean =>
    a.normalize().toLowerCase() === b.normalize().toLowerCase();
  if (equal(signer.email, email)) return true;
  const account = NO_REPLY.exec(signer.email)?.[1];
  return account ? equal(account, login) : equal(signer.name, name) || equal(signer.name, login);
}
