import type { ServiceName } from '../../domain/policy/policy-schema.ts';
import { LOOPBACK, type Login, USUAL_PORT } from './service.ts';

const ADDRESS =
  /^(?<scheme>(?:jdbc:|r2dbc:)?[a-z][\w+.-]*):\/\/(?:(?<user>[^:/@]*)(?::(?<password>[^/]*))?@)?(?<host>\[::1\]|[\w.-]+)(?::(?<port>\d+))?(?<rest>[/?].*)?$/i;

const SCHEMES: [ServiceName, RegExp][] = [
  ['postgres', /postg|pgsql|psql|^ecto$/i],
  ['mysql', /mysql|mariadb|trilogy/i],
  ['redis', /redis|valkey/i],
];

/** A URL of a server of one of the three kinds. Its parts are as they were written. */
export interface Address {
  name: ServiceName;
  scheme: string;
  user?: string;
  password?: string;
  host: string;
  port: number;
  /** The path and the query. */
  rest: string;
}

/** Not with `URL`, which finds no host in `jdbc:postgresql://db/app`. */
export function addressIn(value: string): Address | undefined {
  const { scheme = '', user, password, host = '', port, rest = '' } = ADDRESS.exec(value)?.groups ?? {};
  const [name] = SCHEMES.find(([, pattern]) => pattern.test(scheme)) ?? [];
  return name && { name, scheme, user, password, host, port: Number(port ?? USUAL_PORT[name]), rest };
}

export function textOf({ scheme, user, password, host, port, rest }: Address): string {
  const credentials = password === undefined ? user : `${user ?? ''}:${password}`;
  return `${scheme}://${credentials === undefined ? '' : `${credentials}@`}${host}:${port}${rest}`;
}

export function isLoopback(host: string): boolean {
  return ['localhost', LOOPBACK, '[::1]', '::1', '0.0.0.0'].includes(host.toLowerCase());
}

export function loginOf({ user = '', password = '', rest }: Address): Login {
  const database = /^\/([^/?;]*)/.exec(rest)?.[1] ?? '';
  return { user: decoded(user), password: decoded(password), database: decoded(database) };
}

function decoded(part: string): string {
  return new URLSearchParams(`part=${part.replaceAll('+', '%2B').replaceAll('&', '%26')}`).get('part') ?? '';
}
