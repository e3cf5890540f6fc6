import type { Api, ApiContext } from '../context.ts';

export function eventRoutes(_api: Api, _context: ApiContext): void {}
