import { type DestinationStream, type Logger, type LoggerOptions, pino } from 'pino';
import { createRedactor } from '../lib/util/redact/redactor.ts';

/** Takes the secrets as a function, since the setup page adds some while Lathe runs. */
export function createLogger(level: string, secrets: () => string[], stream: DestinationStream): Logger {
  const options: LoggerOptions = {
    level,
    hooks: { streamWrite: (line) => createRedactor(secrets()).redactQuickly(line) },
    serializers: {
      // An error's other fields can hold a request's headers, or an agent's output.
      err: ({ name, message, stack }: Error) => ({ name, message, stack }),
    },
  };
  return pino(options, stream);
}
