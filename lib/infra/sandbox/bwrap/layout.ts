import { basename, join } from 'node:path';
import { sha256 } from '../../../util/digest.ts';

/** `nobody`: the user and group inside every sandbox, and on the host too when root starts Lathe. */
export const AGENT_ID = 65_534;

export const INSIDE = { workspace: '/workspace', home: '/home/agent', objects: '/objects' };

/** Links to the node and git that Lathe itself uses. */
export const OWN_BIN = '/run/lathe/bin';

/** Each sandbox has its own network, so the port need only differ from what a project's tests would pick. */
export const RELAY = { script: '/run/lathe/relay.mjs', socket: '/run/lathe/relay.sock', port: 28_417 };

export const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32'];

/** The rest of /etc stays out: it can hold keys and registry credentials. */
export const SYSTEM_SETTINGS = [
  '/etc/alternatives',
  '/etc/ca-certificates',
  '/etc/crypto-policies',
  '/etc/ld.so.cache',
  '/etc/os-release',
  '/etc/pki/ca-trust',
  '/etc/pki/tls/certs',
  '/etc/protocols',
  '/etc/services',
  '/etc/ssl/cert.pem',
  '/etc/ssl/certs',
  '/etc/ssl/openssl.cnf',
];

/** A host file or folder, and where a sandbox sees it. */
export interface Mount {
  source: string;
  target: string;
}

/** Keeps the folder's name, since Node resolves packages only in a folder called `node_modules`. */
export function toolPath(hostFolder: string): string {
  const digest = sha256(hostFolder).slice(0, 12);
  return join('/tools', digest, basename(hostFolder));
}

/** Toolchains often know their own path, so they keep it, unless it is one of the sandbox's own. */
export function locateToolchain(hostPath: string): string {
  const taken = Object.values(INSIDE).some((own) => isWithin(hostPath, own) || isWithin(own, hostPath));
  return taken ? join('/run/lathe/host', hostPath) : hostPath;
}

export function isWithin(path: string, folder: string): boolean {
  return join(path, '/').startsWith(join(folder, '/'));
}
