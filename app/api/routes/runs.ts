import type { Api, ApiContext } from '../context.ts';

export function runRoutes(_api: Api, _context: ApiContext): void {}
