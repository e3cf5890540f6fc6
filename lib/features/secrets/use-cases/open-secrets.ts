import type { RepositoryRef } from '../../../infra/github/github.ts';
import type { Context } from '../../../requests/context.ts';
import type { SetupSecrets } from '../../../task/dependencies/credentials.ts';
import { sha256 } from '../../../util/digest.ts';
import { createRedactor, type Redactor } from '../../../util/redact/redactor.ts';
import { secretsOf } from '../../../util/settings/settings.ts';
import { withSecrets } from '../../../util/settings/setup-env.ts';
import { keysOf } from '../cipher.ts';
import { decrypted, type StoredSecret } from '../records/secrets.ts';

/** A repository's secrets, for one piece of work. */
export interface OpenedSecrets {
  /** Knows them too. It is for this repository alone, so that no other can use it to test a guess. */
  redactor: Redactor;
  /** Those for its setup. Only this asks GitHub, and only if there are any. */
  secrets?(): Promise<SetupSecrets>;
}

type Opened = StoredSecret & { value?: string };

export async function openSecrets(
  { store, settings, github, redactor }: Pick<Context, 'store' | 'settings' | 'github' | 'redactor'>,
  repository: RepositoryRef,
): Promise<OpenedSecrets> {
  const stored = await store.secrets.of(repository.id);
  if (stored.length === 0) return { redactor };
  const keys = keysOf(settings);
  const opened = stored.map((secret) => ({ ...secret, value: decrypted(secret, keys) }));
  let ownerId: number | undefined;
  return {
    redactor: createRedactor(
      secretsOf({ ...settings, setup: withSecrets(settings.setup, valuesOf(opened)) }),
    ),
    async secrets(): Promise<SetupSecrets> {
      // A transfer keeps the repository's id.
      ownerId ??= (await github.repository(repository).identify()).ownerId;
      const owned = opened.filter((secret) => secret.ownerId === ownerId);
      return {
        values: valuesOf(owned),
        revision: sha256(owned.map(({ encrypted }) => encrypted).join()),
        unreadable: owned.flatMap(({ name, value }) => (value === undefined ? name : [])),
      };
    },
  };
}

/** For reading what people wrote, who may have pasted one. */
export async function redactingSecretsOf(context: Context, repository: RepositoryRef): Promise<Context> {
  return { ...context, redactor: (await openSecrets(context, repository)).redactor };
}

function valuesOf(secrets: Opened[]): Record<string, string> {
  return Object.fromEntries(
    secrets.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]])),
  );
}
