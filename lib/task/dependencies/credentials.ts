import type { Settings } from '../../util/settings/settings.ts';
import { type SetupEnv, withSecrets } from '../../util/settings/setup-env.ts';
import { UserError } from '../../util/user-error.ts';

/** The credentials that the operator has stored for one repository. */
export interface SetupSecrets {
  values: Record<string, string>;
  /** Changes whenever they do, and tells nothing of them. */
  revision: string;
  /** The names of those that cannot be decrypted. */
  unreadable: string[];
}

/** Whether a setup has the credentials, if there are any. */
export type Access = 'none' | 'given' | 'withheld';

const WITHHELD =
  'Lathe: this setup ran without the credentials for private registries. They are given only to what people ' +
  "wrote in this repository, and not to a fork or an agent's work, even once that is pushed. So a new private " +
  'package must be added by a person, in files that Lathe has not changed on this branch, or on the default branch. ' +
  'A command that fetches with a credential should keep the result in ~/.cache, and skip the fetch when it is there.';

const list = (names: string[]): string => new Intl.ListFormat('en').format(names);

/** The operator's variables, and the repository's or the user's secrets over them. */
export function setupEnvOf({ setup }: Pick<Settings, 'setup'>, secrets: SetupSecrets | undefined): SetupEnv {
  return withSecrets(setup, { ...setup.named, ...secrets?.values });
}

/** Without one, a package manager could take a private package's name from a public registry. */
export function requireReadable(secrets: SetupSecrets | undefined): void {
  if (!secrets?.unreadable.length) return;
  throw new UserError(
    `Lathe cannot decrypt this repository's ${list(secrets.unreadable)}, which its setup needs. Most likely the App's ` +
      "private key or LATHE_SECRETS_KEY has changed. Lathe's operator can mend that with `lathe secret rekey` or `lathe secret set`.",
  );
}

/** What may explain why a setup failed. `unset` are variables that the repository's settings name, and nothing sets. */
export function noteOnFailure(access: Access, unset: string[]): string {
  const notes = [
    unset.length > 0 &&
      `Lathe: this repository's settings name ${list([...new Set(unset)])}, which setup was not given. Lathe's operator can ` +
        'store a credential with `lathe secret set`. On your own machine, name it in LATHE_SETUP_SECRETS.',
    access === 'withheld' && WITHHELD,
  ];
  return notes.map((note) => (note ? `\n${note}\n` : '')).join('');
}
