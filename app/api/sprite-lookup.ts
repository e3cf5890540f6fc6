import { Refusal } from '../../lib/requests/refusal.ts';
import type { ApiContext } from './context.ts';
import type { Fleet, Sprite } from './schemas/fleet.ts';

export async function describeFleet(_context: ApiContext): Promise<Fleet> {
  return { total: 0, by_state: {}, workers: [] };
}

export async function requireSprite(_context: ApiContext, name: string): Promise<Sprite> {
  throw new Refusal('SPRITE_NOT_FOUND', `There is no Sprite named ${name}.`);
}
