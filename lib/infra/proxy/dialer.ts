import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { type Destination, entryOf, parseHostRule } from '../../util/hosts.ts';
import type { NetworkSettings } from '../../util/settings/settings.ts';
import { type AddressRules, type Blocked, isPublic, judgeAddresses, judgeName } from './address-rules.ts';
import type { NetworkAccess } from './network-access.ts';
import { Refusal } from './refusal.ts';

/** A command can make up names without end. */
const MAX_REPORTED_HOSTS = 1000;
const CONNECT_TIMEOUT_MS = 30_000;
/** Before the next address is tried. Node's own 250 ms give up on a distant host. */
const ATTEMPT_TIMEOUT_MS = 2000;
const REASONS: Record<Blocked['because'], string> = {
  'not-allowed': 'it is not in network.allow of .github/lathe.yml',
  private: 'its address is private, and not in LATHE_PRIVATE_HOSTS',
  model: "it is a model's API",
};

/** Opens the connections that the rules allow, and reports each host once. */
export class Dialer {
  readonly #rules: AddressRules;
  readonly #access: NetworkAccess;
  readonly #reached = new Set<string>();
  readonly #blocked = new Set<string>();

  constructor(settings: NetworkSettings, access: NetworkAccess) {
    const { allow } = access;
    this.#access = access;
    this.#rules = {
      ...settings,
      allow: allow === 'public' ? allow : allow.flatMap((entry) => parseHostRule(entry) ?? []),
      ownAddresses: Object.values(networkInterfaces()).flatMap((all = []) => all.map((own) => own.address)),
    };
  }

  /** The signal ends the connection, also once it is open. */
  async dial(destination: Destination, signal: AbortSignal): Promise<Socket> {
    const host = entryOf(destination);
    const verdict = judgeName(this.#rules, destination) ?? (await this.#resolve(destination));
    if (verdict.kind === 'blocked') {
      if (isFirstTime(this.#blocked, host)) this.#access.onBlocked({ host, because: verdict.because });
      throw new Refusal(403, `${host} is blocked: ${REASONS[verdict.because]}.`);
    }
    const socket = await connectTo(destination, verdict.addresses, signal);
    if (isFirstTime(this.#reached, host)) this.#access.onReached?.(host);
    return socket;
  }

  async #resolve(destination: Destination): Promise<ReturnType<typeof judgeAddresses>> {
    const found = await addressesOf(destination);
    const verdict = judgeAddresses(this.#rules, destination, found);
    if (verdict.kind === 'blocked' || found.every((address) => isPublic(this.#rules, address)))
      return verdict;
    const models = this.#rules.modelHosts.filter(({ port }) => port === destination.port);
    const ofModels = await Promise.all(models.map((model) => addressesOf(model).catch(() => [])));
    return judgeAddresses(this.#rules, destination, found, ofModels.flat());
  }
}

async function addressesOf({ host }: Destination): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

async function connectTo(
  destination: Destination,
  addresses: string[],
  signal: AbortSignal,
): Promise<Socket> {
  signal.throwIfAborted();
  const checked = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    ...destination,
    // The name is not looked up again: a second answer could differ from the one that was checked.
    lookup: (_host, _options, answer) => setImmediate(answer, null, checked),
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: ATTEMPT_TIMEOUT_MS,
    allowHalfOpen: true,
    noDelay: true,
  });
  signal.addEventListener('abort', () => socket.destroy());
  const deadline = setTimeout(() => socket.destroy(new Error('No answer.')), CONNECT_TIMEOUT_MS);
  await once(socket, 'connect', { signal }).finally(() => clearTimeout(deadline));
  return socket;
}

function isFirstTime(reported: Set<string>, host: string): boolean {
  if (reported.has(host) || reported.size >= MAX_REPORTED_HOSTS) return false;
  reported.add(host);
  return true;
}
