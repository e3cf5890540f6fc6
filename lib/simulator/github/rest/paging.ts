export interface Page<T> {
  items: T[];
  headers: Record<string, string>;
}

export function pageSize(url: URL): number {
  const wanted = Number(url.searchParams.get('per_page'));
  return wanted > 0 ? Math.min(wanted, 100) : 30;
}

export function link(url: URL, relation: string, parameter: string, value: string): string {
  const target = new URL(url);
  target.searchParams.set(parameter, value);
  return `<${target}>; rel="${relation}"`;
}

export function pageOf<T>(url: URL, all: T[]): Page<T> {
  const size = pageSize(url);
  const page = Math.max(Number(url.searchParams.get('page')), 1);
  const last = Math.ceil(all.length / size);
  const related = {
    ...(page > 1 && { prev: page - 1, first: 1 }),
    ...(page < last && { next: page + 1, last }),
  };
  const links = Object.entries(related).map(([relation, to]) => link(url, relation, 'page', String(to)));
  return {
    items: all.slice((page - 1) * size, page * size),
    headers: links.length > 0 ? { link: links.join(', ') } : {},
  };
}
