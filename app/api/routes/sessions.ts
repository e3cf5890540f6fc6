import type { Api, ApiContext } from '../context.ts';

export function sessionRoutes(_api: Api, _context: ApiContext): void {}
