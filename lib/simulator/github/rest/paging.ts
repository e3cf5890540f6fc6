import type { Call, Reply } from './call.ts';

export function pageSize(url: URL): number {
  const wanted = Number(url.searchParams.get('per_page'));
  return wanted > 0 ? Math.min(wanted, 100) : 30;
}

export function link(url: URL, relation: string, parameter: string, value: string): string {
  const target = new URL(url);
  target.searchParams.set(parameter, value);
  return `<${target}>; rel="${relation}"`;
}

/** The page of a list that the request asks for. With `key`, the items come under it, beside their count. */
export async function pageOf<T>(
  { url }: Call,
  all: T[],
  toJson: (item: T) => unknown,
  key?: string,
): Promise<Reply> {
  const size = pageSize(url);
  const page = Math.max(Number(url.searchParams.get('page')), 1);
  const last = Math.ceil(all.length / size);
  const related = {
    ...(page > 1 && { prev: page - 1, first: 1 }),
    ...(page < last && { next: page + 1, last }),
  };
  const links = Object.entries(related).map(([relation, to]) => link(url, relation, 'page', String(to)));
  const items = await Promise.all(all.slice((page - 1) * size, page * size).map(toJson));
  return {
    body: key ? { total_count: all.length, [key]: items } : items,
    headers: links.length > 0 ? { link: links.join(', ') } : {},
  };
}
