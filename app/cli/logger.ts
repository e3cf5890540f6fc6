import { type Logger, type LoggerOptions, pino } from 'pino';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { type Settings, secretsOf } from '../../lib/util/settings/settings.ts';

/** Takes the settings as a function, since the setup page adds secrets while Lathe runs. */
export function createLogger(currentSettings: () => Settings): Logger {
  const options: LoggerOptions = {
    level: currentSettings().logLevel,
    hooks: { streamWrite: (line) => createRedactor(secretsOf(currentSettings())).redactQuickly(line) },
    serializers: {
      // An error's other fields can hold a request's headers, or an agent's output.
      err: ({ name, message, stack }: Error) => ({ name, message, stack }),
    },
  };
  // On a full disk, pino's own stream tries again for ever, and the process cannot exit.
  return pino(options, process.stdout);
}
