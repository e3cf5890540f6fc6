import type { QueryKey } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { z } from 'zod';
import { cache, LOGIN_KEY, refreshAll } from './cache.ts';

type Connection = 'connecting' | 'live' | 'reconnecting';

const COALESCE_MS = 200;
const RECONNECT_MS = 2000;

const Changed = z.object({ id: z.string().optional() });

/** For each event, the queries that it makes stale. */
const STALE: Record<string, (id?: string) => QueryKey[]> = {
  intent: () => [
    ['intents'],
    ['intent'],
    ['runs'],
    ['run'],
    ['sessions'],
    ['overview'],
    ['audit'],
    ['repos'],
  ],
  run: (id) => [['runs'], ['run', id], ['transcript', id]],
  sprite: (id) => [['sprites'], ['sprite', id], ['sessions', id], ['fleet'], ['overview']],
  fleet: () => [['sprites'], ['sprite'], ['fleet'], ['overview']],
  audit: () => [['audit']],
};

/** Keeps every query fresh from the server's events. */
export function useLive(): Connection {
  const [connection, setConnection] = useState<Connection>('connecting');
  useEffect(() => follow(setConnection), []);
  return connection;
}

function follow(tell: (connection: Connection) => void): () => void {
  const markStale = coalescer();
  let source: EventSource | undefined;
  let timer: number | undefined;

  function disconnect(): void {
    source?.close();
    window.clearTimeout(timer);
  }

  function connect(): void {
    disconnect();
    // A browser opens only six connections to a host, so a hidden tab gives its own up.
    if (document.hidden) return;
    source = new EventSource('/api/events');
    source.onopen = () => {
      tell('live');
      void refreshAll();
    };
    source.onerror = () => {
      // After a refusal a browser does not try again by itself, and does not say what the refusal was.
      if (source?.readyState === EventSource.CLOSED) void cache.invalidateQueries({ queryKey: LOGIN_KEY });
      disconnect();
      tell('reconnecting');
      timer = window.setTimeout(connect, RECONNECT_MS);
    };
    for (const [name, keysOf] of Object.entries(STALE)) {
      source.addEventListener(name, ({ data }) => markStale(keysOf(Changed.parse(JSON.parse(data)).id)));
    }
  }

  connect();
  document.addEventListener('visibilitychange', connect);
  return () => {
    document.removeEventListener('visibilitychange', connect);
    disconnect();
  };
}

/** One round of refetching at a time, so that a burst neither floods the server nor starves a slow answer. */
function coalescer(): (keys: QueryKey[]) => void {
  const stale = new Map<string, QueryKey>();
  let isReading = false;

  async function readAgain(): Promise<void> {
    isReading = true;
    while (stale.size > 0) {
      await new Promise((resolve) => setTimeout(resolve, COALESCE_MS));
      const keys = [...stale.values()];
      stale.clear();
      await Promise.all(keys.map(refetch));
    }
    isReading = false;
  }

  return (keys) => {
    for (const key of keys) stale.set(JSON.stringify(key), key);
    if (!isReading) void readAgain();
  };
}

/** A read that is under way may have been answered before the change, so it is followed by another. */
async function refetch(queryKey: QueryKey): Promise<void> {
  if (cache.isFetching({ queryKey })) await cache.invalidateQueries({ queryKey }, { cancelRefetch: false });
  await cache.invalidateQueries({ queryKey });
}
