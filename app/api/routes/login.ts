import type { Api, ApiContext } from '../context.ts';

export function loginRoutes(_api: Api, _context: ApiContext): void {}
