import type { ServiceName } from '../../../domain/policy/policy-schema.ts';
import { type Service, USUAL_PORT } from '../service.ts';
import type { Container } from './source.ts';

/** By the last part of an image's name. */
const IMAGES: [ServiceName, RegExp][] = [
  ['postgres', /^(postgres(ql)?(-ssl|-\d+.*)?|postgis|pgvector|timescaledb(-ha)?|pgautoupgrade)$/],
  ['mysql', /^(mysql(-server)?|mariadb|percona(-server)?)$/],
  ['redis', /^(redis(-stack(-server)?)?|valkey|keydb|dragonfly)$/],
];
/** Their tags are not versions of the server that Lathe starts. */
const OWN_VERSIONS = /mariadb|valkey|keydb|dragonfly|timescaledb|pgvector/;
const STOOD_IN_FOR = /mariadb|percona|valkey|keydb|dragonfly|redis-stack|timescaledb/;
const OTHER_SERVERS =
  /^(mongo(db)?|elasticsearch|opensearch|rabbitmq|(cp-)?kafka|memcached|minio|clickhouse(-server)?|cassandra|cockroach|neo4j|nats|localstack)$|mssql/;

/** Settings that change how queries behave, and need no file or library. */
const SETTINGS: Record<ServiceName, RegExp> = {
  postgres:
    /^(max_(connections|prepared_transactions|locks_per_transaction|replication_slots|wal_senders)|wal_level|timezone|datestyle|password_encryption)$/,
  mysql:
    /^(character_set_server|collation_server|sql_mode|max_connections|max_allowed_packet|default_time_zone|local_infile)$/,
  redis: /^(databases|notify_keyspace_events|maxmemory_policy|requirepass)$/,
};

const HOST_NAME = /^[a-z\d][\w-]{0,62}$/i;

/** Without its registry, its owner and its tag. */
export function shortName(image: string): string {
  return (image.replace(/@.*/, '').split('/').at(-1) ?? '').replace(/:.*/, '').toLowerCase();
}

export function isKnownImage(image: string): boolean {
  return !/^[-$/.]|=|:\/\//.test(image) && kindOf(image) !== undefined;
}

/** One that tests may need, and that Lathe cannot start. */
export function isBackingServer(image: string): boolean {
  return OTHER_SERVERS.test(shortName(image)) || OTHER_SERVERS.test(image);
}

function kindOf(image: string): ServiceName | undefined {
  return IMAGES.find(([, pattern]) => pattern.test(shortName(image)))?.[0];
}

/** The server that a container would be. `database` is the one to make if it names none. */
export function serviceOf(container: Container, because: string, database?: string): Service | undefined {
  const { image, hostNames, env, ports, command, volumes } = container;
  const name = kindOf(image);
  if (!name) return undefined;
  const { requirepass, ...settings } = settingsIn(command, name);
  const extension = /postgis/.test(image) ? 'postgis' : /pgvector/.test(image) ? 'vector' : undefined;
  return {
    ...{ name, because, settings, extension, version: versionOf(image, name) },
    standsInFor: STOOD_IN_FOR.exec(shortName(image))?.[0],
    port: publishedPort(ports, USUAL_PORT[name]) ?? USUAL_PORT[name],
    hostNames: [...new Set(hostNames.filter((each) => HOST_NAME.test(each)))],
    logins: loginsOf(name, { ...(requirepass && { REDIS_PASSWORD: requirepass }), ...env }, database),
    seeds: volumes.flatMap(
      (volume) => /^(?!\.\.)([^:]+):\/docker-entrypoint-initdb\.d/.exec(volume)?.[1] ?? [],
    ),
  };
}

/** The host's side of `[address:]host:inner`, unless a range or chance decides it. */
export function publishedPort(ports: string[], inner: number): number | undefined {
  const pairs = ports.map((port) => /(?:^|:)(\d+):(\d*)(?:\/tcp)?$/.exec(port)?.slice(1).map(Number) ?? []);
  const [port = 0] = pairs.find(([, each]) => each === inner) ?? pairs[0] ?? [];
  // The sandbox's user cannot listen on a lower one.
  return port >= 1024 && port <= 65_535 ? port : undefined;
}

function versionOf(image: string, name: ServiceName): string | undefined {
  const tag = /:([^:/]*)$/.exec(image.replace(/@.*/, ''))?.[1] ?? '';
  if (OWN_VERSIONS.test(image)) return name === 'postgres' ? /pg(\d+)/.exec(tag)?.[1] : undefined;
  return /^\d+/.exec(tag)?.[0];
}

/** From `-c name=value`, `--name=value` and `--name value`, also inside a shell's `-c`. */
function settingsIn(command: string[], name: ServiceName): Record<string, string> {
  const flags = command.join(' ').matchAll(/(?:^| )(?:-c ?|--)([\w-]+)[= ](?!-)(\S*)/g);
  const pairs = Array.from(flags, ([, key = '', value = '']) => [
    key.toLowerCase().replaceAll('-', '_'),
    value,
  ]);
  return Object.fromEntries(pairs.filter(([key = '']) => SETTINGS[name].test(key)));
}

/** By the variables of the official images, and of Bitnami's. */
function loginsOf(name: ServiceName, env: Record<string, string>, fallback?: string): Service['logins'] {
  const read = (pattern: RegExp): string =>
    Object.entries(env).find(([key, value]) => pattern.test(key) && value)?.[1] ?? '';
  switch (name) {
    case 'postgres': {
      const user = read(/^POSTGRES(QL)?_USER(NAME)?$/) || 'postgres';
      const database = read(/^POSTGRES(QL)?_(DB|DATABASE)$/) || fallback || user;
      const isTrusting = env.POSTGRES_HOST_AUTH_METHOD === 'trust';
      return [{ user, password: isTrusting ? '' : read(/^POSTGRES(QL)?_PASSWORD$/), database }];
    }
    case 'mysql': {
      const database = read(/^(MYSQL|MARIADB)_DATABASE$/) || 'test';
      const root = { user: 'root', password: read(/^(MYSQL|MARIADB)_ROOT_PASSWORD$/), database };
      const user = read(/^(MYSQL|MARIADB)_USER$/);
      const password = read(/^(MYSQL|MARIADB)_PASSWORD$/);
      return user && user !== 'root' ? [{ user, password, database }, root] : [root];
    }
    case 'redis':
      return [{ user: '', password: read(/^(REDIS|VALKEY)_PASSWORD$/), database: '' }];
  }
}
