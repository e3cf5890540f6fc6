import type { Api, ApiContext } from '../context.ts';

export function taskRoutes(_api: Api, _context: ApiContext): void {}
