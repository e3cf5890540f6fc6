import type { ReactNode } from 'react';
import { Redirect, useLocation } from 'wouter';
import { Repo } from '../../api/schemas/repos.ts';
import { path } from '../api/client.ts';
import { useList } from '../api/queries.ts';
import { spelledOut } from '../text/characters.ts';
import { words } from '../text/format.ts';
import { useFilters } from '../ui/filter.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';

interface RepoPageProps {
  section: 'skills' | 'evals';
  lead: string;
  children(repo: Repo): ReactNode;
}

/** A page about one repository. The URL names it, so that activity in another does not switch the page. */
export function RepoPage({ section, lead, children }: RepoPageProps): ReactNode {
  const { repo: wanted } = useFilters();
  const [, navigate] = useLocation();
  const query = useList(Repo, 'repos');
  const repos = query.data ?? [];
  const chosen = repos.find(({ repo }) => repo.toLowerCase() === wanted?.toLowerCase());
  const addressOf = (repo: string): string => path`/${section}?repo=${repo}`;
  const picker = (
    <select
      className="repo-picker"
      aria-label="Repository"
      value={chosen?.repo ?? ''}
      onChange={({ target }) => navigate(addressOf(target.value), { replace: true })}
    >
      {!chosen && (
        <option value="" disabled>
          Pick a repository
        </option>
      )}
      {repos
        .toSorted((a, b) => a.repo.localeCompare(b.repo))
        .map(({ repo, layer }) => (
          <option key={repo} value={repo}>
            {spelledOut(repo)}
            {layer === 'global' && ' (global)'}
          </option>
        ))}
    </select>
  );
  function content([latest]: Repo[]): ReactNode {
    if (chosen) return children(chosen);
    if (latest && !wanted) return <Redirect replace to={addressOf(latest.repo)} />;
    return (
      <div className="card">
        <Empty icon={section} title={latest ? 'No such repository' : 'No repository yet'}>
          A repository appears here after its first request, such as <code>/lathe process</code>.
        </Empty>
      </div>
    );
  }
  return (
    <Page title={words(section)} lead={lead} actions={repos.length > 0 && picker}>
      <Loaded query={query}>{content}</Loaded>
    </Page>
  );
}
