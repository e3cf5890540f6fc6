import { generateKeyPair, randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { z } from 'zod';
import { packagePath } from '../../util/package.ts';
import type { World } from './world.ts';

export const manifestSchema = z.strictObject({
  name: z.string().min(1).max(34),
  url: z.url(),
  description: z.string().optional(),
  public: z.boolean().optional(),
  hook_attributes: z.strictObject({ url: z.url(), active: z.boolean().optional() }).optional(),
  redirect_url: z.url().optional(),
  callback_urls: z.array(z.url()).max(10).optional(),
  setup_url: z.url().optional(),
  setup_on_update: z.boolean().optional(),
  request_oauth_on_install: z.boolean().optional(),
  default_events: z.array(z.string()).default([]),
  default_permissions: z.record(z.string(), z.enum(['read', 'write', 'admin'])).default({}),
});

export type Manifest = z.infer<typeof manifestSchema>;

/** Making an RSA key is slow, so every App in a process has the same one. */
let sharedKey: Promise<string> | undefined;

async function newPrivateKey(): Promise<string> {
  const { privateKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  return privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
}

/** The App starts with what `app.yml` asks for and no more, so the tests prove that to be enough. */
export async function shippedManifest(url: string): Promise<Manifest> {
  return manifestSchema.parse({ url, ...parse(await readFile(packagePath('app.yml'), 'utf8')) });
}

export async function registerApp(world: World, owner: string, manifest: Manifest): Promise<void> {
  sharedKey ??= newPrivateKey();
  world.registeredApp = {
    id: world.nextId(),
    slug: manifest.name
      .toLowerCase()
      .replaceAll(/[^a-z0-9]+/g, '-')
      .replaceAll(/^-|-$/g, ''),
    name: manifest.name,
    owner,
    homepage: manifest.url,
    clientId: `Iv23${randomBytes(8).toString('hex')}`,
    privateKey: await sharedKey,
    webhookSecret: randomBytes(20).toString('hex'),
    permissions: { metadata: 'read', ...manifest.default_permissions },
    events: manifest.default_events,
  };
  world.hookUrl = manifest.hook_attributes?.url;
}
