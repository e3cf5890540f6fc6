import type { Sprite } from '../../api/schemas/fleet.ts';

/** To the API a Sprite that is waking is still cold, which would look as if Wake had done nothing. */
export function statusOf({ status, activity }: Sprite): string {
  return activity === 'wake' ? 'waking' : status;
}
