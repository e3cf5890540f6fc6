import type { Api, ApiContext } from '../context.ts';

export function overviewRoutes(_api: Api, _context: ApiContext): void {}
