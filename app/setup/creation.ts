import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { convertManifest, type NewApp } from '../../lib/infra/github/manifest.ts';
import { type Settings, secretsOf } from '../../lib/util/settings/settings.ts';
import { type Answers, variablesFor } from './answers.ts';
import { saveSettings } from './saved-settings.ts';

export interface SetupOptions {
  settings: Settings;
  /** Called once, after the App's credentials are saved. */
  onCreated: () => Promise<void>;
}

/** How an attempt to create the App ended. */
export type Outcome =
  | { kind: 'unknown-state' }
  | { kind: 'already-created' }
  | { kind: 'not-converted'; reason: string }
  | { kind: 'not-saved'; reason: string }
  | { kind: 'saved'; app: Pick<NewApp, 'name' | 'htmlUrl'>; startFailure?: string };

/** GitHub's manifest flow. Any number of attempts may begin, and only one may create the App. */
export interface Creation {
  isDone(): boolean;
  /** The `state` for this attempt. */
  begin(answers: Answers): string;
  /** Safe to repeat: a reload carries on from the step that failed, or gets the same outcome. */
  finish(state: string, code: string): Promise<Outcome>;
}

export function newSecret(): string {
  return randomBytes(24).toString('hex');
}

export function prepareCreation({ settings, onCreated }: SetupOptions): Creation {
  const attempts = new Map<string, Answers>();
  let created: { state: string; app: NewApp; outcome?: Outcome } | undefined;
  const oneAtATime = pLimit(1);

  async function finish(state: string, code: string): Promise<Outcome> {
    const answers = attempts.get(state);
    if (created && created.state !== state) return { kind: 'already-created' };
    if (!answers) return { kind: 'unknown-state' };
    if (created?.outcome) return created.outcome;
    try {
      created ??= { state, app: await convertManifest(settings.github, code) };
    } catch (error) {
      return { kind: 'not-converted', reason: messageOf(error) };
    }
    const { credentials, ...app } = created.app;
    try {
      await saveSettings(settings.dataDir, {
        APP_ID: String(credentials.id),
        PRIVATE_KEY: credentials.privateKey.replaceAll('\r', ''),
        WEBHOOK_SECRET: credentials.webhookSecret,
        ...variablesFor(answers, settings),
      });
    } catch (error) {
      return { kind: 'not-saved', reason: messageOf(error) };
    }
    const secrets = [
      ...secretsOf({ ...settings, app: credentials }),
      answers.anthropicKey,
      answers.openaiKey,
    ];
    created.outcome = { kind: 'saved', app, startFailure: await start(secrets) };
    return created.outcome;
  }

  async function start(secrets: (string | undefined)[]): Promise<string | undefined> {
    try {
      await onCreated();
      return undefined;
    } catch (error) {
      const hide = (text: string, secret?: string): string =>
        secret ? text.replaceAll(secret, '[redacted]') : text;
      return secrets.reduce<string>(hide, messageOf(error));
    }
  }

  return {
    isDone: () => created !== undefined,
    begin(answers) {
      const state = newSecret();
      attempts.set(state, answers);
      return state;
    },
    finish: (state, code) => oneAtATime(finish, state, code),
  };
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
