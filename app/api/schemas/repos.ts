import { z } from 'zod';
import { Layer } from '../../../lib/domain/outcome/skill-use.ts';
import { Timestamp } from './common.ts';

export const ByRepo = z.object({ owner: z.string(), repo: z.string() });

export const Repo = z
  .object({
    repo: z.string().describe('`owner/name`'),
    layer: Layer.describe("`global` if it holds its owner's global skills"),
    last_request_at: Timestamp.nullable(),
  })
  .meta({ id: 'Repo' });
export type Repo = z.infer<typeof Repo>;
