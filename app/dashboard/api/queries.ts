import {
  keepPreviousData,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import type { z } from 'zod';
import { IntentDetail } from '../../api/schemas/intents.ts';
import { Overview } from '../../api/schemas/overview.ts';
import { Run } from '../../api/schemas/runs.ts';
import { cache, refreshAll } from './cache.ts';
import { type Filters, list, path, read } from './client.ts';

/** A run's step and spending change without an event, so they are polled. */
export const POLL_MS = 3000;

/** Every change refetches all shown pages, so their number is bounded: a new one replaces the first. */
const SHOWN_PAGES = 3;

export type Pages<T> = UseInfiniteQueryResult<T[]> & { backToStart(): void };

/** `name` is the list's path below /api, and its key. */
export function usePages<T>(item: z.ZodType<T>, name: string, filters: Filters = {}): Pages<T> {
  const queryKey = [name, filters];
  const query = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => list(item, `/api/${name}`, { ...filters, cursor: pageParam }),
    initialPageParam: '',
    getNextPageParam: (last) => last.next_cursor,
    getPreviousPageParam: (_first, _all, cursor) => (cursor ? '' : undefined),
    maxPages: SHOWN_PAGES,
    select: ({ pages }) => pages.flatMap(({ data }) => data),
  });
  return { ...query, backToStart: () => void cache.resetQueries({ queryKey, exact: true }) };
}

/** As `usePages`, for a list that comes whole. */
export function useList<T>(item: z.ZodType<T>, name: string): UseQueryResult<T[]> {
  return useQuery({ queryKey: [name], queryFn: async () => (await list(item, `/api/${name}`)).data });
}

export function useOverview(days = 14): UseQueryResult<Overview> {
  return useQuery({
    queryKey: ['overview', days],
    queryFn: () => read(Overview, '/api/overview', { days }),
    placeholderData: keepPreviousData,
    refetchInterval: 10 * POLL_MS,
  });
}

export function useIntent(id: string): UseQueryResult<IntentDetail> {
  return useQuery({ queryKey: ['intent', id], queryFn: () => read(IntentDetail, path`/api/intents/${id}`) });
}

export function useRun(id: string): UseQueryResult<Run> {
  return useQuery({
    queryKey: ['run', id],
    queryFn: () => read(Run, path`/api/runs/${id}`),
    refetchInterval: ({ state }) => state.data?.status === 'running' && POLL_MS,
  });
}

/** A call that changes something. Even a refusal means that the page was stale, so it refetches either way. */
export function useChange<Input = void, Result = unknown>(
  change: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  return useMutation({ mutationFn: change, onSettled: () => void refreshAll() });
}
