import { SETTINGS_TOKEN, type TokenRole } from '../../lib/domain/intent/callers.ts';
import type { Token } from '../../lib/infra/store/tokens.ts';
import { findObviousSecrets } from '../../lib/util/redact/secrets.ts';
import { UserError } from '../../lib/util/user-error.ts';
import { columns } from './local/layout.ts';
import { commandOrigin, withStore } from './with-store.ts';

const NAME = /^[a-z\d][\w.@-]{0,63}$/i;

/** `lathe token create`. Only the secret goes to stdout, so that a shell can capture it. */
export async function createToken(name: string, role: TokenRole): Promise<void> {
  checkName(name);
  await withStore(async ({ store, where }) => {
    const secret = await store.tokens.create(name, role, commandOrigin());
    if (!secret) {
      throw new UserError(
        `The name ${name} is taken. The audit log knows a token by its name, so not even a revoked one's is used again.`,
      );
    }
    console.error(`Created the ${role} token ${name} in ${where}. Its secret is shown only this once.`);
    console.log(secret);
  });
}

/** `lathe token list` */
export function listTokens({ json }: { json?: boolean }): Promise<void> {
  return withStore(async ({ store, settings, where }) => {
    const tokens = await store.tokens.list();
    if (json) return console.log(JSON.stringify(tokens.map(asJson), null, 2));
    if (tokens.length > 0) console.log(asTable(tokens));
    else console.error(`No token is in ${where}. Make one with \`lathe token create <name> --role admin\`.`);
    if (settings.apiToken) console.error(`${SETTINGS_TOKEN} is set, and is an admin token too.`);
  });
}

/** `lathe token revoke` */
export async function revokeToken(name: string): Promise<void> {
  checkName(name);
  await withStore(async ({ store, where }) => {
    const token = await store.tokens.find(name);
    if (!token)
      throw new UserError(`No token in ${where} is named ${name}. \`lathe token list\` names them.`);
    const wasInForce = await store.tokens.revoke(token, commandOrigin());
    console.error(
      wasInForce ? `Revoked ${token.name}, and its logins.` : `${token.name} was revoked before.`,
    );
  });
}

function checkName(name: string): void {
  if (findObviousSecrets(name, []).length > 0) {
    throw new UserError('That is a secret. Give the name of the token, as in `lathe token list`.');
  }
  if (!NAME.test(name)) {
    throw new UserError(
      "A token's name starts with a letter or digit, and has at most 64 of A-Z, a-z, 0-9 and . _ @ -",
    );
  }
  if (name.toUpperCase() === SETTINGS_TOKEN) {
    throw new UserError(
      `${SETTINGS_TOKEN} names the token in Lathe's settings. To make or end that one, change the setting and restart.`,
    );
  }
}

function asJson({ name, role, createdAt, revokedAt }: Token): object {
  return { name, role, created_at: createdAt, revoked_at: revokedAt ?? null };
}

function asTable(tokens: Token[]): string {
  const rows = tokens.map(({ name, role, createdAt, revokedAt }) => [
    name,
    role,
    createdAt,
    revokedAt ?? '-',
  ]);
  return columns([['NAME', 'ROLE', 'CREATED', 'REVOKED'], ...rows]);
}
