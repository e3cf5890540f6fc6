import type { ServiceName } from '../../domain/policy/policy-schema.ts';

export const LOOPBACK = '127.0.0.1';

export const USUAL_PORT: Record<ServiceName, number> = { postgres: 5432, mysql: 3306, redis: 6379 };

/** One server, as a project's tests expect to find it. */
export interface Service {
  name: ServiceName;
  /** The file that asks for it. */
  because: string;
  /** A wish, such as `16`. */
  version?: string;
  /** What was asked for, if that is not quite this server. Such as `valkey`. */
  standsInFor?: string;
  port: number;
  /** What the project's other containers call it. */
  hostNames: string[];
  /** Each is made, with every right. The usual variables give the first. */
  logins: [Login, ...Login[]];
  /** Of Postgres. */
  extension?: 'postgis' | 'vector';
  /** Of the server, by name. */
  settings: Record<string, string>;
  /** Files and folders of the repository that fill a new database. */
  seeds: string[];
}

/** A part that does not apply is empty. Where the first has no password, Postgres asks for none. */
export interface Login {
  user: string;
  password: string;
  database: string;
}

export function isSql({ name }: Pick<Service, 'name'>): boolean {
  return name !== 'redis';
}

/** `scheme` may name a driver, as `postgresql+asyncpg` does. */
export function urlOf({ name, port, logins: [login] }: Service, scheme?: string): string {
  const [user, password, database] = [login.user, login.password, login.database].map(encodeURIComponent);
  const credentials = password ? `${user}:${password}@` : user && `${user}@`;
  const usual = name === 'postgres' ? 'postgresql' : name;
  return `${scheme ?? usual}://${credentials}${LOOPBACK}:${port}${database && `/${database}`}`;
}

/** What the servers' clients read by themselves. Of two servers that share a name, the first has it. */
export function usualVariables(
  services: Service[],
  schemes: Partial<Record<ServiceName, string>>,
): Record<string, string> {
  const all = services.map((service) => variablesOf(service, urlOf(service, schemes[service.name])));
  return Object.assign({}, ...all.reverse());
}

function variablesOf({ name, port, logins }: Service, url: string): Record<string, string> {
  const [{ user, password, database }] = logins;
  switch (name) {
    case 'postgres':
      return {
        ...{ DATABASE_URL: url, PGHOST: LOOPBACK, PGPORT: `${port}`, PGUSER: user, PGDATABASE: database },
        ...(password && { PGPASSWORD: password }),
      };
    case 'mysql':
      return {
        ...{ DATABASE_URL: url, MYSQL_HOST: LOOPBACK, MYSQL_PORT: `${port}`, MYSQL_TCP_PORT: `${port}` },
        ...{ MYSQL_USER: user, MYSQL_PASSWORD: password, MYSQL_DATABASE: database },
        // The client would send it for any user.
        ...(password && logins.every((login) => login.password === password) && { MYSQL_PWD: password }),
      };
    case 'redis':
      return {
        ...{ REDIS_URL: url, REDIS_HOST: LOOPBACK, REDIS_PORT: `${port}` },
        ...(password && { REDIS_PASSWORD: password, REDISCLI_AUTH: password }),
      };
  }
}
