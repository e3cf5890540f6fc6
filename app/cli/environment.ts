import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { dataDirOf, type Environment, parseSettings, type Settings } from '../../lib/config/settings.ts';
import { UserError } from '../../lib/config/user-error.ts';

/** Where the setup page saves what it was told, in the form of `.env`. */
export function savedSettingsPath(dataDir: string): string {
  return join(dataDir, 'settings.env');
}

/** The environment wins over `.env`, and `.env` over what the setup page saved. */
export async function loadSettings(processEnv: Environment): Promise<Settings> {
  const chosen = { ...(await readEnvFile('.env')), ...withValues(processEnv) };
  const saved = await readEnvFile(savedSettingsPath(dataDirOf(chosen, homedir())));
  const keyFile = chosen.PRIVATE_KEY_PATH && { PRIVATE_KEY: await readKeyFile(chosen.PRIVATE_KEY_PATH) };
  return parseSettings({ ...saved, ...keyFile, ...chosen }, homedir());
}

async function readEnvFile(path: string): Promise<Environment> {
  try {
    return withValues(parseEnv(await readText(path)) as Environment);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return {};
    throw new UserError(`Cannot read ${path} as UTF-8 text: ${(error as Error).message}`);
  }
}

async function readKeyFile(path: string): Promise<string> {
  return readText(path).catch((error: Error) => {
    throw new UserError(`Cannot read the file in PRIVATE_KEY_PATH: ${error.message}`);
  });
}

async function readText(path: string): Promise<string> {
  return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
}

function withValues(environment: Environment): Environment {
  return Object.fromEntries(Object.entries(environment).filter(([, value]) => value?.trim()));
}
