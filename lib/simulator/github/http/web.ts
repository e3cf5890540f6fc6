import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { type Manifest, manifestSchema, registerApp } from '../app.ts';
import type { World } from '../world.ts';
import { type Answer, type Incoming, plainText, Refusal, Violation } from './exchange.ts';

const codeLifetimeMs = 60 * 60 * 1000;
/** Whoever is signed in to the browser. */
export const signedInUser = 'operator';

function manifestIn(form: Buffer): Manifest & { redirect_url: string } {
  try {
    const text = new URLSearchParams(form.toString()).get('manifest') ?? '';
    return manifestSchema.required({ redirect_url: true }).parse(JSON.parse(text));
  } catch (error) {
    const problem = error instanceof z.ZodError ? z.prettifyError(error) : 'it is not JSON';
    throw new Violation(422, `Invalid GitHub App configuration: ${problem}`);
  }
}

async function createApp(world: World, request: Incoming, organization: string | undefined): Promise<Answer> {
  const manifest = manifestIn(request.body);
  if (organization) world.organizations.add(organization);
  await registerApp(world, organization ?? signedInUser, manifest);

  const code = randomBytes(20).toString('hex');
  world.manifestCodes.clear();
  world.manifestCodes.set(code, Date.now() + codeLifetimeMs);
  const location = new URL(manifest.redirect_url);
  location.searchParams.set('code', code);
  const state = request.url.searchParams.get('state');
  if (state !== null) location.searchParams.set('state', state);
  return plainText(302, 'Found', { location: location.href });
}

function installApp(world: World, slug: string): Answer {
  if (slug !== world.registeredApp?.slug) throw new Refusal(404, 'Not Found');
  world.install(world.app.owner);
  return plainText(200, `${world.app.name} is installed on ${world.app.owner}.`);
}

/** The pages that a browser visits to register and install an App, with every question answered "yes". */
export async function serveWeb(world: World, request: Incoming): Promise<Answer> {
  const route = `${request.method} ${request.url.pathname}`;
  const creation = /^POST (?:\/organizations\/([^/]+))?\/settings\/apps\/new$/.exec(route);
  if (creation) return createApp(world, request, creation[1]);
  const slug = /^GET \/github-apps\/([^/]+)\/installations\/new$/.exec(route)?.[1];
  if (slug) return installApp(world, slug);
  throw new Violation(404, 'The simulator has no such route');
}
