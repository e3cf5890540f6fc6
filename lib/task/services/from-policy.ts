import type { Policy } from '../../domain/policy/policy.ts';
import { POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import type { ServiceName } from '../../domain/policy/policy-schema.ts';
import { type Address, addressIn, isLoopback, loginOf } from './address.ts';
import { type Service, USUAL_PORT } from './service.ts';

const KINDS: Record<ServiceName, { user: string; portName: string; starter: RegExp }> = {
  postgres: { user: 'postgres', portName: 'PGPORT', starter: /\b(initdb|pg_ctl(cluster)?|pg_virtualenv)\b/ },
  mysql: { user: 'root', portName: 'MYSQL_PORT', starter: /\b(mysqld|mariadbd)(_safe)?\b/ },
  redis: { user: '', portName: 'REDIS_PORT', starter: /\b(redis|valkey)-server\b/ },
};

/** Then Lathe's server would take its port, and Lathe's variables would lead its clients astray. */
export function isStartedBy({ setup, verify }: Pick<Policy, 'setup' | 'verify'>, name: ServiceName): boolean {
  return [setup, verify].flat().some((line) => KINDS[name].starter.test(line));
}

/** One that only the policy names. Its `env` may give the port, and Redis its password. */
export function plainService(name: ServiceName, env: Policy['env']): Service {
  const [address] = addressesIn(env, name);
  const { user } = KINDS[name];
  const password = name === 'redis' && (address ? loginOf(address).password : env.REDIS_PASSWORD);
  return {
    ...{ name, because: POLICY_PATH, port: portIn(env, name) ?? USUAL_PORT[name] },
    ...{ hostNames: [], settings: {}, seeds: [] },
    logins: [{ user, password: password || '', database: user && 'test' }],
  };
}

/** A server that is the only one of its kind listens where `env` looks for it. */
export function atPortsIn(env: Policy['env'], services: Service[]): Service[] {
  return services.map((service) => {
    const isOnly = services.every((other) => other === service || other.name !== service.name);
    return isOnly ? { ...service, port: portIn(env, service.name) ?? service.port } : service;
  });
}

function portIn(env: Policy['env'], name: ServiceName): number | undefined {
  return (
    addressesIn(env, name)[0]?.port ?? (Number.parseInt(env[KINDS[name].portName] ?? '', 10) || undefined)
  );
}

function addressesIn(env: Policy['env'], name: ServiceName): Address[] {
  const all = Object.values(env).flatMap((value) => addressIn(value) ?? []);
  return all.filter((address) => address.name === name && isLoopback(address.host));
}
