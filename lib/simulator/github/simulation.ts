import type { Tokens } from './tokens.ts';
import type { Webhooks } from './webhooks.ts';
import type { World } from './world.ts';

/** What the routes and the people's actions work on. */
export interface Simulation {
  world: World;
  tokens: Tokens;
  webhooks: Webhooks;
}
