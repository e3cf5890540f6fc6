import { existsSync } from 'node:fs';
import { dump, load } from '../../lib/infra/redis/dump.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { cancelWorkUnderWay, objectionToRestore } from '../../lib/requests/runs/restored.ts';
import { UserError } from '../../lib/util/user-error.ts';
import { saveSettings } from '../setup/saved-settings.ts';
import { readBackup, writeBackup } from './backup-file.ts';
import { readEnvFile, savedSettingsPath } from './environment.ts';
import { commandOrigin, withStore } from './with-store.ts';

/** `lathe backup` */
export async function backup(path: string, { force }: { force?: boolean }): Promise<void> {
  if (path === '-') throw new UserError('Name a file. A backup holds secrets, so it is not printed.');
  if (existsSync(path) && !force) throw new UserError(`${path} exists. To replace it, add --force.`);
  await withStore(async ({ store, settings, where }) => {
    const saved = await readEnvFile(savedSettingsPath(settings.dataDir));
    // Most likely these are not the server's settings, and a nightly job would save nothing for months.
    if (Object.keys(saved).length === 0 && !(await store.redis.exists(KEYS.audit, KEYS.feed)))
      throw new UserError(`Lathe has never run on ${where}. Check LATHE_DATA_DIR and REDIS_URL.`);
    await writeBackup(path, { created_at: new Date().toISOString(), settings: saved }, dump(store.redis));
    const contents = intents(await store.intentIndex.count());
    console.log(`Saved ${where} to ${path}, with ${contents}. The file holds secrets.`);
  }, 'slow');
}

/** `lathe restore` */
export async function restore(path: string, { resume }: { resume?: boolean }): Promise<void> {
  const { header, pieces } = await readBackup(path);
  await withStore(async ({ store, settings: { dataDir }, where }) => {
    const objection = await objectionToRestore(store);
    if (objection) throw new UserError(`Cannot restore to ${where}: ${objection}.`);
    await load(store.redis, pieces);
    const audit = [
      { event: 'restored' as const, ...commandOrigin(), detail: { backup_of: header.created_at } },
    ];
    await store.intents.write({ intents: [], jobs: [], audit });
    const canceled = resume ? 0 : await cancelWorkUnderWay({ store, now: () => new Date() });
    const contents = intents(await store.intentIndex.count());
    console.log(`Restored the backup of ${header.created_at} to ${where}, with ${contents}.`);
    if (canceled > 0)
      console.log(`Canceled ${intents(canceled)} that had been under way, and may have finished since.`);
    await restoreSettings(dataDir, header.settings);
    await store.redis.del(KEYS.restoring);
    if (await store.tokens.isAnyInForce())
      console.log('A token that was revoked since is in force again: check `lathe token list`.');
    if ((await store.secrets.all()).length > 0)
      console.log('Stored secrets are as they were then, and need the same key: check `lathe secret list`.');
  }, 'slow');
}

async function restoreSettings(dataDir: string, settings: Record<string, string | undefined>): Promise<void> {
  if (Object.keys(settings).length === 0) return;
  const path = savedSettingsPath(dataDir);
  if (existsSync(path)) return console.log(`${path} exists, and was kept in place of the backup's.`);
  // These two would lead the server away from what has just been restored.
  await saveSettings(dataDir, { ...settings, REDIS_URL: undefined, LATHE_DATA_DIR: undefined });
  console.log(`The settings that the setup page had saved are in ${path}.`);
}

function intents(count: number): string {
  return `${count} Intent${count === 1 ? '' : 's'}`;
}
