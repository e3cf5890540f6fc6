import type { Api, ApiContext } from '../context.ts';

export function auditRoutes(_api: Api, _context: ApiContext): void {}
