import type { ServiceName } from '../../../domain/policy/policy-schema.ts';
import { MAX_VARIABLES, valueProblem, variableProblem } from '../../../domain/policy/variables.ts';
import { addressIn, isLoopback, textOf } from '../address.ts';
import { LOOPBACK, type Service, USUAL_PORT } from '../service.ts';

type Variables = Record<string, string>;

const SQL = '(^|_)(DB|DATABASES?|DATASOURCE|SQL|DSN)(_|$)|^DB(HOST|PORT|USER|PASS|NAME)';
export const NAMES: Record<ServiceName, RegExp> = {
  postgres: new RegExp(`${SQL}|(^|_)PG|POSTG`, 'i'),
  mysql: new RegExp(`${SQL}|MYSQL|MARIADB`, 'i'),
  redis: /REDIS|VALKEY/i,
};
/** Such as `ADAPTER=postgresql`, or `DJANGO_SETTINGS_MODULE=tests.settings_mysql`. */
const VALUES: Record<ServiceName, RegExp> = {
  postgres: /^[\w.]*(postg|pgsql)[\w.]*$/i,
  mysql: /^[\w.]*(mysql|mariadb)[\w.]*$/i,
  redis: /^[\w.]*redis[\w.]*$/i,
};
const HOST = /(HOST(NAME)?|SERVER|ADDR(ESS)?)$/i;
const OF_OTHER_SERVERS = /MONGO|DYNAMO|INFLUX|COUCH|CLICKHOUSE|MSSQL|ORACLE|SENTRY|PGADMIN|PGDATA$/i;

/** Those of a job's or a container's variables that are about its servers, made to point at loopback. */
export function variablesFor(services: Service[], env: Variables): Variables {
  const ports: Variables = {};
  const kept = Object.entries(env).flatMap(([name, value]) => {
    if (variableProblem(name) || valueProblem(value) || OF_OTHER_SERVERS.test(name)) return [];
    const called = HOST.test(name) && services.find(({ hostNames }) => hostNames.includes(value));
    if (called) {
      const portName = name.replace(HOST, 'PORT');
      if (portName in env || called.port !== USUAL_PORT[called.name]) ports[portName] = `${called.port}`;
      return [[name, LOOPBACK]];
    }
    const local = localValue(name, value, services);
    return local === undefined ? [] : [[name, local]];
  });
  return { ...Object.fromEntries(kept.slice(0, MAX_VARIABLES)), ...ports };
}

/** Nothing if it is about something else, or about another machine. */
function localValue(name: string, value: string, services: Service[]): string | undefined {
  const address = addressIn(value);
  if (address) {
    const ofKind = services.filter((service) => service.name === address.name);
    const called = ofKind.find(({ hostNames }) => hostNames.includes(address.host));
    if (called) return textOf({ ...address, host: LOOPBACK, port: called.port });
    return isLoopback(address.host) && ofKind.some(({ port }) => port === address.port) ? value : undefined;
  }
  const [, host = '', port] = /^([\w.-]+):(\d+)$/.exec(value) ?? [];
  const reached = services.find(
    (service) => service.hostNames.includes(host) || (isLoopback(host) && service.port === Number(port)),
  );
  if (reached) return `${LOOPBACK}:${reached.port}`;
  // It picks the block of the project's settings that names the test database.
  if (/_ENV$/.test(name) && /^test(ing)?$/.test(value)) return value;
  const isOtherPort =
    /PORT$/i.test(name) && /^\d+$/.test(value) && !services.some((each) => `${each.port}` === value);
  const isElsewhere =
    isOtherPort || /^(\/|file:)|:\/\//.test(value) || (HOST.test(name) && !isLoopback(value));
  const isAbout = services.some(
    (service) => NAMES[service.name].test(name) || VALUES[service.name].test(value),
  );
  return isAbout && !isElsewhere ? value : undefined;
}
