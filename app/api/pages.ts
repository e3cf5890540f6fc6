import type { Api, ApiContext } from './context.ts';

/** Serves the built dashboard. */
export async function dashboardPages(_api: Api, _context: ApiContext): Promise<void> {}
