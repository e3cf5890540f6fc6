import { z } from 'zod';
import { STATES } from '../../../lib/domain/intent/states.ts';
import { SANDBOX_NAMES } from '../../../lib/util/settings/sandbox-names.ts';
import { Paging, Timestamp } from './common.ts';
import { Signed } from './intents.ts';

/** A name is a folder's name too, on file systems that may ignore message case. */
const SPRITE_NAME = /^[a-z0-9][a-z0-9_-]{0,62}$/;

export const SpriteStatus = z.enum(['cold', 'warm', 'running']);

export const Worker = z
  .object({
    id: z.string(),
    host: z.string(),
    concurrency: z.int(),
    sandbox: z.enum(SANDBOX_NAMES),
    is_draining: z.boolean(),
    last_seen_at: Timestamp,
  })
  .meta({ id: 'Worker' });
export type Worker = z.infer<typeof Worker>;

export const Fleet = z
  .object({
    total: z.int(),
    by_state: z.partialRecord(SpriteStatus, z.int()).describe('A status that no Sprite has is left out'),
    workers: z.array(Worker).describe('The live ones'),
  })
  .meta({ id: 'Fleet' });
export type Fleet = z.infer<typeof Fleet>;

export const Sprite = z
  .object({
    id: z.string().describe('Its name'),
    status: SpriteStatus,
    activity: z.enum(['task', 'exec', 'wake']).nullable().describe('One that is waking is still cold'),
    worker: z.string().nullable(),
    repo: z
      .string()
      .nullable()
      .describe('The repository that it is tagged with, or else the one that it holds'),
    run_id: z.string().nullable(),
    is_reserved: z.boolean().describe('A command has run in it, so no task takes it until it goes cold'),
    goes_cold_at: Timestamp.nullable().describe('When an idle one loses its files, unless it is used again'),
    tags: z.record(z.string(), z.string()),
    failure_count: z.int(),
    last_error: z.string().nullable(),
    last_observed_at: Timestamp.nullable(),
    started_at: Timestamp,
    updated_at: Timestamp,
  })
  .meta({ id: 'Sprite' });
export type Sprite = z.infer<typeof Sprite>;

export const SpriteQuery = Paging.extend({ status: SpriteStatus.optional() });

const Tags = z
  .record(z.string(), z.string().min(1, 'must not be empty; null removes a tag').nullable())
  .describe('`repo`, as `owner/name`, ties the Sprite to a repository');

export const NewSprite = Signed.extend({
  name: z
    .string()
    .regex(SPRITE_NAME, 'must be 1 to 63 of a-z, 0-9, - and _, and start with a letter or digit'),
  tags: Tags.nullish(),
});

export const TagChanges = Signed.extend({ tags: Tags });

/** The Intent that a call made. */
export const Operated = z.object({ intent_id: z.string(), state: z.enum(STATES) });
export type Operated = z.infer<typeof Operated>;

export const OperatedSprite = Sprite.extend(Operated.shape);
export type OperatedSprite = z.infer<typeof OperatedSprite>;

export const Tagged = Operated.extend({ id: z.string(), tags: Sprite.shape.tags });

export const Deletion = Operated.extend({
  id: z.string(),
  deleted: z.literal(false),
  classification: z.literal('dangerous'),
});

export const Reconciliation = Operated.extend({
  sprite_id: z.string(),
  status: z.literal('reconciliation_triggered'),
});

export const FleetAudit = Operated.extend({ status: z.literal('audit_triggered') });
