import { identified, type Json, userJson } from './json/accounts.ts';
import { repositoryJson } from './json/repositories.ts';
import type { EventName } from './schemas/schemas.ts';
import type { Simulation } from './simulation.ts';
import type { Repository } from './state.ts';
import type { Delivery } from './webhooks.ts';

/** Sends the webhook for something that `sender` did in a repository. */
export function announce(
  { world, webhooks }: Simulation,
  repository: Repository,
  event: EventName,
  sender: string,
  subject: Json,
): Promise<Delivery> {
  return webhooks.send(event, {
    action: event.slice(event.indexOf('.') + 1),
    ...subject,
    repository: repositoryJson(world, repository),
    sender: userJson(world, sender),
    installation: identified('IntegrationInstallation', repository.installationId),
  });
}
