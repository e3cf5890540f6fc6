/** An item of a repository. `repo` is `owner/name`. */
export interface Item {
  repo: string;
  name: string;
}

/** Below /api. As a query's key, it marks what a worker has to read. */
export function repoPath(repo: string, ...parts: string[]): string {
  return encoded(['repos', ...repo.split('/'), ...parts]);
}

export function pageOf(section: 'skills' | 'evals', { repo, name }: Item): string {
  return `/${encoded([section, ...repo.split('/'), name])}`;
}

/** The reverse. The router decodes a path only in part, which would spoil a name such as `c++`. */
export function itemAt(pathname: string): Item {
  const [, , owner, repo, name = ''] = pathname.split('/').map(decodeURIComponent);
  return { repo: `${owner}/${repo}`, name };
}

function encoded(parts: string[]): string {
  return parts.map(encodeURIComponent).join('/');
}
