import { parseRepository } from '../../util/repository-name.ts';

/** As git has it: each `../` takes a name off the end of the URL of the repository that holds the submodule. */
export function resolveUrl(url: string, holder: string): string {
  if (url.startsWith('./')) return resolveUrl(url.slice(2).replace(/^(?!\.\.?\/)/, `${holder}/`), holder);
  if (!url.startsWith('../')) return url;
  const above = holder.replace(/[^/:]*\/?$/, '');
  const rest = url.slice(3);
  return /^\.\.?\//.test(rest) ? resolveUrl(rest, above.replace(/\/$/, '')) : above + rest;
}

/** The repository on the GitHub at `webUrl` that a clone URL leads to, by HTTPS, SSH or git's own protocol. */
export function repositoryAt(url: string, webUrl: string): { owner: string; name: string } | undefined {
  const address = url
    .replace(/^(?:[\w.-]+@)?([\w.-]+):(?!\/\/)\/?/, 'ssh://$1/')
    .replace(/^(ssh:\/\/(?:[^/@]+@)?)ssh\./, '$1');
  if (!/^(https?|ssh|git):\/\//i.test(address)) return undefined;
  try {
    return parseRepository(address, webUrl);
  } catch {
    return undefined;
  }
}

/** A URL of this GitHub is built anew from the repository's name, so nothing else of it is ever used. */
export function canonicalUrl(url: string, webUrl: string): string {
  const found = repositoryAt(url, webUrl);
  return found ? `${webUrl}/${found.owner}/${found.name}.git`.toLowerCase() : url;
}
