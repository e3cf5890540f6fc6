import type { Api, ApiContext } from '../context.ts';

export function intentRoutes(_api: Api, _context: ApiContext): void {}
