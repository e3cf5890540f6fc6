import type { Api, ApiContext } from '../context.ts';

export function metricsRoutes(_api: Api, _context: ApiContext): void {}
