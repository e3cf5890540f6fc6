import type { Api, ApiContext } from '../context.ts';

export function spriteRoutes(_api: Api, _context: ApiContext): void {}
