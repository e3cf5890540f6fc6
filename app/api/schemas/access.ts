import { z } from 'zod';
import { TOKEN_ROLES } from '../../../lib/domain/intent/callers.ts';
import { text } from './common.ts';

export const CSRF_HEADER = 'x-csrf-token';

export const Credentials = z.object({ token: text(500) });

export const Login = z
  .object({
    name: z.string(),
    role: z.enum(TOKEN_ROLES),
    csrf_token: z
      .string()
      .nullable()
      .describe('Goes in `X-CSRF-Token` with every change. Null for a bearer token'),
  })
  .meta({ id: 'Login' });
export type Login = z.infer<typeof Login>;
