import { unescape as percentDecoded } from 'node:querystring';
import { parseJsonObject } from '../json.ts';
import { encodings } from '../redact/encodings.ts';
import { isPlaceholder, SHORTEST_SECRET } from '../redact/placeholders.ts';

/** LATHE_SETUP_ENV and any secrets, by who may see them. */
export interface SetupEnv {
  /** For setup, the agent and the checks. A URL is here without its user and password. */
  env: Record<string, string>;
  /** For setup alone. They win over `env`. */
  credentials: Record<string, string>;
  /** The secret parts of those, in each form in which a tool may print or store them. */
  secrets: string[];
}

const CREDENTIAL_NAME =
  /(?:TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)|CRED(?:ENTIAL)?S?)\d*(?:_|$)|(?:KEY|AUTH|IDENT|COOKIE|(?:^|_)(?:PASS|PWD?|PAT|JWT))_?\d*$/i;
/** These say something about a credential, or only sound like one. */
const OTHER_NAME =
  /_(?:TYPE|FILE|PATH|DIR|PROVIDERS?|HELPER|NAME|USER|USERNAME|ID)$|^(?:GOAUTH|GIT_CONFIG_KEY_\d+)$/i;
const PLAIN_VALUE = /^(?:|true|false|yes|no|on|off|\d{1,5}|[~.]?(?:\/[\w.@-]+)+\/?)$/i;

/** A password may have a slash in it, where a port would not stand. */
const LOGIN =
  /(?<=\b(?<scheme>[a-z+]+):\/\/)(?<user>[^/:,|[]*)(?::(?<password>[^/]*|(?!\d+[/,|])[^@,|]*))?@(?=(?<host>[\w.-]*))/gi;
const OWN_MACHINE = /^(?:localhost|127\.0\.0\.1)$/;
/** Such as `postgres` or `node_modules`. */
const WORD = /^(?=.{0,13}$)[A-Za-z][a-z]*(?:[_-][a-z]+)?$/;
/** What a person makes up when asked for a capital, a digit and a sign. */
const MADE_UP = /^(?=.*[A-Z])(?=.*[a-z])(?=.*\d)(?=.*[!#%&^])[^/=]{8,}$/;
/** As in a URL's query, or a program's flags. */
const PARAMETER = /(?<=(?:token|secret|password|api[_-]?key|signature|\bsig|\bkey)=)[^&,;]+/gi;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** As in an `.npmrc`, a `.netrc`, Maven's settings or a header. */
const LABELLED = /(?:token|secret|password|_auth|bearer|basic)["']?(?:\s*[=:>]\s*|\s+)["']?([^\s"'<]+)/gi;
const PROSE = /^[A-Za-z][a-z]*[.,]?$/;

export function sortSetupEnv(variables: Record<string, string>): SetupEnv {
  const sorted: SetupEnv = { env: {}, credentials: {}, secrets: [] };
  for (const [name, value] of Object.entries(variables)) {
    const logins = Array.from(value.matchAll(LOGIN), ({ groups = {} }) => secretsOfLogin(groups));
    const hasLogin = logins.some(Boolean);
    const bare = hasLogin ? value.replace(LOGIN, '') : value;
    const others = secretsIn(name, bare);
    if (others.length === 0) sorted.env[name] = bare;
    if (!hasLogin && others.length === 0) continue;
    sorted.credentials[name] = value;
    // One that would match ordinary text is known by its name, unless it only repeats that.
    const isTelling = !isDistinctive(value) && !isStandIn(value) && !name.toLowerCase().includes(value);
    const secrets = [...logins.flatMap((each) => each ?? []), ...others.filter(isDistinctive)];
    sorted.secrets.push(...[...secrets, ...(isTelling ? [`${name}=${value}`] : [])].flatMap(encodings));
  }
  return { ...sorted, secrets: [...new Set(sorted.secrets)] };
}

/** With variables that are secret whatever they look like. Of a URL with a login, all still get the rest. */
export function withSecrets<T extends SetupEnv>(setup: T, values: Record<string, string>): T {
  const entries = Object.entries(values);
  const addresses = entries.filter(
    ([, value]) => /^https?:\/\/\S+$/i.test(value) && passwordsIn(value).length > 0,
  );
  const bare = sortSetupEnv(
    Object.fromEntries(addresses.map(([name, value]) => [name, value.replace(LOGIN, '')])),
  );
  return {
    ...setup,
    env: { ...setup.env, ...bare.env },
    credentials: { ...setup.credentials, ...values },
    secrets: [...new Set([...setup.secrets, ...entries.flatMap(([name, value]) => formsOf(name, value))])],
  };
}

/** The value, and each part of it that is a secret by itself. */
function formsOf(name: string, value: string): string[] {
  const json = parseJsonObject(value);
  // Beside its key, a service account has addresses that its client's code has too.
  const fields = secretsInJson(json, false).filter((field) => !field.includes('://'));
  const labelled = Array.from(value.matchAll(LABELLED), ([, word = '']) => word).filter(
    (word) => !PROSE.test(word),
  );
  const others = json ? fields : [...labelled, ...(value.includes('\n') ? [] : secretsIn(name, value, true))];
  const parts = [
    ...passwordsIn(value).flatMap((each) => [each, percentDecoded(each)]),
    ...others.filter(isDistinctive),
  ];
  // A diff or a log breaks a key's lines apart. Its first and last are the same in every key, and stay.
  const lines = value.split('\n').filter((line) => generatedIn(line.replace(/:\/\/[^/]*/g, ' ')).length > 0);
  return [...[value, ...parts.filter(isFindable)].flatMap(encodings), ...lines.map((line) => line.trim())];
}

/** Those of the URLs in a value. A lone user may be a token. */
export function passwordsIn(value: string): string[] {
  return Array.from(value.matchAll(LOGIN), ({ groups = {} }) => passwordOf(groups) ?? []).flat();
}

function passwordOf({ scheme = '', user = '', password = '' }: Record<string, string>): string | undefined {
  if (!password && !scheme.includes('http')) return undefined;
  return password && password !== 'x-oauth-basic' ? password : user;
}

/** Undefined for a login that guards nothing, such as that of the tests' own database. */
function secretsOfLogin(login: Record<string, string>): string[] | undefined {
  const { scheme = '', user = '', password = '', host = '' } = login;
  const secret = passwordOf(login);
  if (secret === undefined) return undefined;
  const isUsual = password === user || password === scheme || isStandIn(secret);
  if (isDistinctive(secret) && !isUsual) return [secret, percentDecoded(secret), ...generatedIn(user)];
  if (OWN_MACHINE.test(host)) return undefined;
  return [...generatedIn(user), ...(password && !isUsual ? [`://${user}:${password}@`] : [])];
}

function secretsIn(name: string, value: string, isKnownSecret = false): string[] {
  // What comes before the colon in one of npm's names is a scope or a host.
  const key = name.replace(/^.*:/, '_').replaceAll('-', '_');
  const isNamed =
    isKnownSecret ||
    (CREDENTIAL_NAME.test(key) && !OTHER_NAME.test(key)) ||
    /^BUNDLE_\w+__\w+:.+:/.test(`${name}:${value}`);
  const fields = secretsInJson(parseJsonObject(value), isNamed);
  if (fields.length > 0) return [value, ...fields];
  const generated = generatedIn(value);
  const isAddress = /^https?:\/\//i.test(value);
  if (isNamed && !isAddress && (!PLAIN_VALUE.test(value) || generated.length > 0)) {
    return [value, value.replace(/^[^:]*:(?!\/\/)/, ''), ...generated, ...behindBase64(key, value)];
  }
  const parameters = value.match(PARAMETER) ?? [];
  // Some registries take a token as a part of the path.
  if (value.includes('://')) return [...parameters, ...generatedIn(value.replace(/:\/\/[^/]*/g, ' '))];
  const isUnnamed = !value.startsWith('/') && !OTHER_NAME.test(key) && !/SHA\d*$|COMMIT$|VERSION$/i.test(key);
  const looksSecret = UUID.test(value) || MADE_UP.test(value) || generated.length > 0;
  return isUnnamed && looksSecret ? [value, ...generated] : parameters;
}

/** As in COMPOSER_AUTH. Under a credential's name, so is every string but a user's name or the like. */
function secretsInJson(data: unknown, isSecret: boolean): string[] {
  if (typeof data === 'string') return isSecret ? [data] : [];
  return Object.entries(data instanceof Object ? data : {}).flatMap(([key, inner]) =>
    secretsInJson(inner, (isSecret || CREDENTIAL_NAME.test(key)) && !OTHER_NAME.test(`_${key}`)),
  );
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
  return secret.length >= SHORTEST_SECRET && !WORD.test(secret) && !isStandIn(secret);
}

/** Others are in ordinary files too, where overwriting them would break a package. */
export function isFindable(secret: string): boolean {
  return secret.length >= SHORTEST_SECRET && !WORD.test(secret) && !/^\d{1,13}$|^(.)\1*$/.test(secret);
}

/** Such as `changeme`, or a variable that nothing expanded. Brackets and signs belong to an operator's password. */
function isStandIn(secret: string): boolean {
  return /^(?:[\w-]+|\$\{?[A-Z_]+\}?)$/.test(secret) && isPlaceholder(secret);
}
