import { unescape as percentDecoded } from 'node:querystring';
import { isPlaceholder, SHORTEST_SECRET } from '../redact/placeholders.ts';

/** LATHE_SETUP_ENV, by who may see it. */
export interface SetupEnv {
  /** For setup, the agent and the checks. A URL is here without its user and password. */
  env: Record<string, string>;
  /** For setup alone. They win over `env`. */
  credentials: Record<string, string>;
  /** The secret parts of those, in each form in which a tool may print or store them. */
  secrets: string[];
}

const CREDENTIAL_NAME =
  /(?:TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)|CREDENTIALS?)(?:_|$)|(?:KEY|AUTH|AUTH_?IDENT|_PASS|_PWD|_PAT|_JWT|COOKIE)(?:_\d+)?$/i;
/** These say something about a credential, or only sound like one. */
const OTHER_NAME =
  /_(?:TYPE|FILE|PATH|DIR|PROVIDERS?|HELPER|NAME|USER|USERNAME|ID)$|^(?:GOAUTH|GIT_CONFIG_KEY_\d+)$/i;
const PLAIN_VALUE = /^(?:|true|false|yes|no|on|off|\d{1,5}|[~.]?(?:\/[\w.@-]+)+\/?|https?:\/\/.*)$/i;

const USER_INFO = /(?<=\b(?<scheme>[a-z+]+):\/\/)(?<user>[^/:,|]*)(?::(?<password>[^/]*))?@/gi;
/** As in a URL's query, or a program's flags. */
const PARAMETER = /(?<=(?:token|secret|password|api[_-]?key|signature|\bsig|\bkey)=)[^&,;]+/gi;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

export function sortSetupEnv(variables: Record<string, string>): SetupEnv {
  const sorted: SetupEnv = { env: {}, credentials: {}, secrets: [] };
  for (const [name, value] of Object.entries(variables)) {
    const logins = loginsIn(value);
    const bare = logins.length > 0 ? value.replace(USER_INFO, '') : value;
    const others = secretsIn(name, bare);
    if (others.length === 0) sorted.env[name] = bare;
    if (logins.length + others.length === 0) continue;
    sorted.credentials[name] = value;
    // A short secret is known by what stands beside it.
    const context = value.length < SHORTEST_SECRET ? [`${name}=${value}`] : [];
    sorted.secrets.push(...[...logins, ...others, ...context].filter(isDistinctive).flatMap(encodings));
  }
  return { ...sorted, secrets: [...new Set(sorted.secrets)] };
}

/** The passwords in the URLs of a value. A user with no password, or a generated one, is a token. */
function loginsIn(value: string): string[] {
  return Array.from(value.matchAll(USER_INFO)).flatMap(({ groups = {} }) => {
    const { scheme = '', user = '', password } = groups;
    if (!password) return scheme.includes('http') && user ? [user] : [];
    const secret = password === 'x-oauth-basic' ? user : password;
    const login = secret.length < SHORTEST_SECRET ? `://${user}:${password}@` : secret;
    return [login, percentDecoded(login), ...generatedIn(user)];
  });
}

function secretsIn(name: string, value: string): string[] {
  // What comes before the colon in one of npm's names is a scope or a host.
  const key = name.replace(/^.*:/, '_').replaceAll('-', '_');
  const isNamed = CREDENTIAL_NAME.test(key) && !OTHER_NAME.test(key);
  const parameters = value.match(PARAMETER) ?? [];
  // Some registries take a token as a part of the path.
  if (value.includes('://')) {
    const paths = value.replace(/:\/\/[^/]*/g, ' ');
    return [...parameters, ...generatedIn(paths)];
  }
  if (isNamed && (!PLAIN_VALUE.test(value) || generatedIn(value).length > 0)) {
    return [value, ...generatedIn(value), ...behindBase64(key, value)];
  }
  if (/^BUNDLE_\w+__/.test(name) && /^[^:]+:[^:]+$/.test(value)) return [value, ...value.split(':').slice(1)];
  const isUnnamed = !value.startsWith('/') && !OTHER_NAME.test(key) && !/SHA\d*$|COMMIT$|VERSION$/i.test(key);
  const isGenerated = UUID.test(value) || generatedIn(value).length > 0;
  return isUnnamed && isGenerated ? [value, ...generatedIn(value)] : parameters;
}

/** Long runs of letters and digits that nobody would write as a word. */
function generatedIn(text: string): string[] {
  const changesOfKind = (run: string): number => run.match(/\d+|[A-Z]+[a-z]*|[a-z]+/g)?.length ?? 0;
  return (text.match(/[A-Za-z\d]{16,}/g) ?? []).filter(
    (run) => changesOfKind(run) >= (/\d/.test(run) ? 5 : 8),
  );
}

/** npm takes `_auth` and `_password` in base64, and the first is `user:password`. */
function behindBase64(key: string, value: string): string[] {
  if (!/__(?:auth|password)$/i.test(key)) return [];
  const text = Buffer.from(value, 'base64').toString();
  return /^[ -~]+$/.test(text) ? [text, text.slice(text.indexOf(':') + 1)] : [];
}

/** Others would match ordinary text. They are still kept from the agent. */
function isDistinctive(secret: string): boolean {
  return secret.length >= SHORTEST_SECRET && !isPlaceholder(secret);
}

/** In base64, as in a Basic header, a secret reads differently after each of three lengths of text. */
function encodings(secret: string): string[] {
  const inBase64 = [0, 1, 2].map((shift) => {
    const bytes = Buffer.from(' '.repeat(shift) + secret);
    return bytes.toString('base64').slice(Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  return [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1), ...inBase64];
}
