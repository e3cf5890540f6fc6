import type { ReactNode } from 'react';
import { ApiError } from '../api/client.ts';
import type { Pages } from '../api/queries.ts';
import type { Tone } from '../text/outcome.ts';
import { Icon, type IconName } from './icon.tsx';
import { Text } from './text.tsx';

interface QueryState<T> {
  data: T | undefined;
  error: Error | null;
  refetch(): unknown;
}

interface EmptyProps {
  icon: IconName;
  title: string;
  children: ReactNode;
}

export function Empty({ icon, title, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Notice({
  tone,
  title,
  children,
}: {
  tone: Tone;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className={`notice ${tone}`}>
      <Icon name={tone === 'good' ? 'check' : tone === 'bad' || tone === 'waiting' ? 'warning' : 'info'} />
      <div>
        <strong>
          <Text>{title}</Text>
        </strong>
        {children && <div>{typeof children === 'string' ? <Text>{children}</Text> : children}</div>}
      </div>
    </div>
  );
}

export function Problem({ error }: { error: Error | null }): ReactNode {
  if (!error) return null;
  return (
    <p className="problem" role="alert">
      <Text>{error.message}</Text>
    </p>
  );
}

/** Shows a query's data. The last data stays while Lathe is unreachable, but not once Lathe says that it is gone. */
export function Loaded<T>({
  query,
  children,
}: {
  query: QueryState<T>;
  children(data: T): ReactNode;
}): ReactNode {
  const { data, error } = query;
  if (error instanceof ApiError && error.status === 404) {
    return (
      <Empty icon="info" title="Not found">
        <Text>{error.message}</Text> It may have expired, or been deleted.
      </Empty>
    );
  }
  return (
    <>
      {error && (
        <div className="failure" role="alert">
          <Notice
            tone="bad"
            title={data === undefined ? 'This could not be loaded' : 'This may be out of date'}
          >
            {error.message}
          </Notice>
          <button type="button" onClick={() => query.refetch()}>
            Try again
          </button>
        </div>
      )}
      {data !== undefined && children(data)}
      {data === undefined && !error && (
        <div className="skeleton" role="status" aria-label="Loading">
          <span />
          <span />
          <span />
        </div>
      )}
    </>
  );
}

interface PagedProps<T> {
  query: Pages<T>;
  empty: ReactNode;
  children(items: T[]): ReactNode;
}

export function Paged<T>({ query, empty, children }: PagedProps<T>): ReactNode {
  return (
    <>
      {query.hasPreviousPage && (
        <button type="button" className="more" onClick={query.backToStart}>
          Back to the start of the list
        </button>
      )}
      <Loaded query={query}>
        {(items) =>
          items.length > 0 ? children(items) : !query.hasNextPage && !query.hasPreviousPage && empty
        }
      </Loaded>
      {query.hasNextPage && (
        <button
          type="button"
          className="more"
          aria-disabled={query.isFetchingNextPage}
          onClick={() => query.isFetchingNextPage || query.fetchNextPage()}
        >
          Show more
        </button>
      )}
    </>
  );
}
