import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { parse } from 'dotenv';
import type { Environment } from '../../lib/util/settings/settings.ts';
import { UserError } from '../../lib/util/user-error.ts';
import { readEnvFile, savedSettingsPath } from '../cli/environment.ts';

const HEADER = '# Saved by the setup page. The environment and .env win over this file.\n';

/** Replaces the file in one step, and keeps its other variables. An undefined value removes one. */
export async function saveSettings(dataDir: string, changes: Environment): Promise<void> {
  const path = savedSettingsPath(dataDir);
  const draft = `${path}.${randomUUID()}`;
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    const variables = Object.entries({ ...(await readEnvFile(path)), ...changes });
    const lines = variables.map(([name, value]) => (value ? lineFor(name, value) : ''));
    await writeFile(draft, HEADER + lines.join(''), { mode: 0o600, flag: 'wx', flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error instanceof UserError
      ? error
      : new UserError(`Cannot write ${path}: ${(error as Error).message}`);
  }
}

/** The format has no escapes, only a choice of quotes. */
function lineFor(name: string, value: string): string {
  const line = ["'", '`', '"', '']
    .filter((quote) => !quote || !value.includes(quote))
    .map((quote) => `${name}=${quote}${value}${quote}\n`)
    .find((candidate) => parse(candidate)[name] === value);
  if (!line) throw new Error(`the value of ${name} cannot be quoted`);
  return line;
}
