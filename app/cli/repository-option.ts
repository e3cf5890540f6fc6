import { UserError } from '../../lib/config/user-error.ts';

const NAME = /^(?<owner>[\w-]+)\/(?<name>(?!\.+$)[\w.-]+?)(?:\.git)?\/?$/;

/** Takes OWNER/NAME, a clone URL, or the address of any page of the repository. */
export function parseRepository(typed: string, webUrl: string): { owner: string; name: string } {
  const text = typed.trim();
  const { hostname } = new URL(webUrl);
  const address = text.replace(/^git@([^:/]+):/, 'ssh://$1/').replace(/^(?=[\w-]+\.[\w.:-]+\/)/, 'https://');
  const url = address.includes('://') ? URL.parse(address) : null;
  if (url && url.hostname.replace(/^www\./, '') !== hostname) {
    throw new UserError(`--repo names ${url.hostname}, but the App is on ${hostname}. Check GHE_HOST.`);
  }
  const { owner, name } = NAME.exec(url ? url.pathname.split('/').slice(1, 3).join('/') : text)?.groups ?? {};
  if (!owner || !name) throw new UserError('--repo takes OWNER/NAME, or the repository’s URL.');
  return { owner, name };
}
