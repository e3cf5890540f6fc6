import { shellWord } from '../../../domain/messages/text/format.ts';
import type { Service } from '../service.ts';

/** How one kind of server is run, as shell lines. They find its data folder in `$data`. */
export interface Server {
  /** For the command too. */
  prepare?(service: Service): string;
  /** Makes the data folder. */
  create(service: Service): string;
  /** Becomes the server, which says in its log when it is ready for connections. `host` may be `*`. */
  serve(service: Service, host: string): string;
  /** Makes the users and databases, once the new server is ready. */
  fill?(service: Service): string;
  /** Runs the seed in `$file`. */
  seed?(service: Service): string;
  /** Makes it save its data and end, without waiting for its clients. */
  stopSignal: 'INT' | 'TERM';
}

/** A shell builtin, so that no password is on a command line. */
export function print(lines: string[]): string {
  return `printf '%s\\n' ${lines.map(shellWord).join(' ')}`;
}

/** By user, with `admin` first. */
export function passwordsOf({ logins }: Service, admin: string): Map<string, string> {
  const of = (user: string): string =>
    logins.find((login) => login.user === user && login.password)?.password ?? '';
  return new Map([admin, ...logins.map(({ user }) => user)].map((user) => [user, of(user)]));
}
