import { addressIn, isLoopback, loginOf } from './address.ts';
import { NAMES } from './detect/variables.ts';
import { isSql, type Login, type Service } from './service.ts';

type Variables = Record<string, string>;

/**
 * With the users and databases that variables name. CI makes those in steps, which Lathe does not run.
 * The policy's come first, so that their passwords hold and the usual variables lead to the same database.
 */
export function withLogins(service: Service, detected: Variables, own: Variables): Service {
  if (!isSql(service)) return service;
  const [usual] = service.logins;
  const all = [...loginsIn(own, service), ...service.logins, ...loginsIn(detected, service)];
  const passwordOf = ({ user }: Login): string =>
    all.find((login) => login.user === user && login.password)?.password ?? '';
  const distinct = new Map(all.map((login) => [`${login.user}/${login.database}`, login]));
  const [first = usual, ...others] = [...distinct.values()].map((login) => ({
    ...login,
    password: passwordOf(login),
  }));
  // A Postgres that asked for no password still asks for none, and one that did still does.
  const password =
    service.name === 'postgres' ? usual.password && (first.password || usual.password) : first.password;
  return { ...service, logins: [{ ...first, password }, ...others] };
}

/** In URLs, and in parts such as `DB_USER`. A part that is missing is the server's usual one. */
function loginsIn(env: Variables, { name: kind, port, logins: [usual] }: Service): Login[] {
  const inUrls = Object.values(env).flatMap((value) => {
    const address = addressIn(value);
    return address?.name === kind && isLoopback(address.host) && address.port === port
      ? loginOf(address)
      : [];
  });
  const read = (ending: RegExp): string =>
    Object.entries(env).find(
      ([name]) => NAMES[kind].test(name) && ending.test(name) && !/REDIS/.test(name),
    )?.[1] ?? '';
  const inParts = {
    user: read(/USER(NAME)?$/),
    password: read(/PASS(WORD)?$/),
    database: read(/(_DB|DATABASE|DB_?NAME|DATABASE_NAME)$/),
  };
  return [...inUrls, inParts].map(({ user, password, database }) => ({
    user: user || usual.user,
    password,
    database: /^[\w$-]{1,63}$/.test(database) ? database : usual.database,
  }));
}
