import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { addressIn, isLoopback, loginOf, textOf } from './address.ts';
import { isSql, LOOPBACK, type Login, type Service } from './service.ts';

/*
 * Without isolation the ports are the host's. The usual one may be a developer's own database, with the very
 * password that the compose file has, and every user of the host can reach whichever Lathe takes.
 */

/** A server as it was asked for, and as it runs. */
export interface Move {
  from: Service;
  to: Service;
}

/** Gives each a free port, and a password that only this run knows. */
export async function moveToFreePorts(services: Service[]): Promise<Move[]> {
  const listeners = services.map(() => createServer().listen(0, LOOPBACK));
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const ports = listeners.map((listener) => (listener.address() as AddressInfo).port);
  await Promise.all(listeners.map((listener) => once(listener.close(), 'close')));
  return services.map((from, at) => {
    const password = randomUUID();
    const locked = (login: Login): Login => ({ ...login, password });
    const [first, ...others] = from.logins;
    const admin = from.name === 'mysql' ? [{ ...first, user: 'root' }] : [];
    const logins: Service['logins'] = [locked(first), ...[...others, ...admin].map(locked)];
    return { from, to: { ...from, port: ports[at] ?? 0, logins } };
  });
}

/** Only the URLs, since a host or a password alone would lead a client to the usual port. */
export function movedUrls(env: Record<string, string>, moves: Move[]): Record<string, string> {
  const moved = Object.entries(env).map(([name, value]) => [name, movedUrl(value, moves)]);
  return Object.fromEntries(moved.filter(([, url]) => url));
}

/** The same for variables that all stay: a port or a password among them follows its server too. */
export function movedVariables(env: Record<string, string>, moves: Move[]): Record<string, string> {
  const moved = Object.entries(env).map(([name, value]) => {
    const byPort = moves.find(({ from }) => /PORT$/i.test(name) && value === `${from.port}`);
    const byPassword = moves.find(
      ({ from }) =>
        /PASS(WORD)?$|PWD$/i.test(name) && value && from.logins.some(({ password }) => password === value),
    );
    return [
      name,
      movedUrl(value, moves) ?? byPort?.to.port.toString() ?? byPassword?.to.logins[0].password ?? value,
    ];
  });
  return Object.fromEntries(moved);
}

function movedUrl(value: string, moves: Move[]): string | undefined {
  const address = addressIn(value);
  if (!address || !isLoopback(address.host)) return undefined;
  const { to } = moves.find(({ from }) => from.name === address.name && from.port === address.port) ?? {};
  if (!to) return undefined;
  const [{ user, password }] = to.logins;
  // JDBC takes them apart from the URL.
  const login = address.scheme.startsWith('jdbc:')
    ? {}
    : { user: encodeURIComponent(isSql(to) ? loginOf(address).user || user : ''), password };
  return textOf({ ...address, ...login, host: LOOPBACK, port: to.port });
}
