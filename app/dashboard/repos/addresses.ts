/** A skill or an eval of a repository. `repo` is `owner/name`. */
export interface Item {
  repo: string;
  name: string;
}

/** A repository's path below /api. As a query key, it marks a query that a worker answers. */
export function repoPath(repo: string, ...parts: string[]): string {
  return encoded(['repos', ...repo.split('/'), ...parts]);
}

export function pageOf(section: 'skills' | 'evals', { repo, name }: Item): string {
  return `/${encoded([section, ...repo.split('/'), name])}`;
}

/** The reverse of `pageOf`. The router decodes a path only in part, which would spoil a name such as `c++`. */
export function itemAt(pathname: string): Item {
  const [, , owner, repo, name = ''] = pathname.split('/').map(decodeURIComponent);
  return { repo: `${owner}/${repo}`, name };
}

function encoded(parts: string[]): string {
  return parts.map(encodeURIComponent).join('/');
}
