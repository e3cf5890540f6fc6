import { isPlaceholder } from './placeholders.ts';

const URL_WITH_PASSWORD = /^(?<scheme>[\w+:]+:\/\/)(?<user>[^:/]*):(?<password>[^/]*)@(?<host>[\w.-]*)/;
const PRIVATE_KEY = /^(?<header>-----BEGIN[A-Z ]*-----)(?<body>[^-]*)/;

/** The start of a key that only names its vendor, and for Slack the workspace. */
const VENDOR_PREFIX =
  /^(?:(?:gh[pousr]|github_pat|npm|lin_api|shp[a-z]{2}|ops|lathe_token)_|SG\.|sk-(?:ant-api\d\d-|proj-|svcacct-|admin-)?|(?:xox[a-z]|xapp)-(?:\d+-)*|https:\/\/hooks\.slack\.com\/services\/\w+\/\w+\/)/;

/** What a scanner needs to see in some keys, and so in their placeholders too. */
const VENDOR_MARK = /T3BlbkFJ|AA$/g;

/** A password for this machine, a container or an example guards nothing, and is common in code. */
const HARMLESS_HOST =
  /^(?:127\.0\.0\.1|[a-z][\w-]*|(?:[\w-]+\.)*(?:example\.(?:com|org|net)|example|test|localhost|invalid))$/i;

/** A longer name in a URL may be a token itself. */
const LONGEST_USER = 15;

const MASK = '****';

/** Whether something that has the form of a secret is none. */
export function isHarmless(value: string): boolean {
  const url = URL_WITH_PASSWORD.exec(value)?.groups;
  if (url) {
    const { user = '', password = '', host = '' } = url;
    const secrets = password === 'x-oauth-basic' ? [user] : [password];
    return HARMLESS_HOST.test(host) || secrets.every(isPlaceholder);
  }
  const body = PRIVATE_KEY.exec(value)?.groups?.body?.replace(/\s|\\[rn]?/g, '');
  return isPlaceholder(body ?? value.replace(VENDOR_PREFIX, '').replace(VENDOR_MARK, ''));
}

/** Enough to tell what a secret is for, with no character of the secret itself. */
export function masked(value: string): string {
  const url = URL_WITH_PASSWORD.exec(value)?.groups;
  if (url) {
    const { scheme, user = '', host } = url;
    return `${scheme}${user.length > LONGEST_USER ? MASK : user}:${MASK}@${host}`;
  }
  return `${PRIVATE_KEY.exec(value)?.groups?.header ?? VENDOR_PREFIX.exec(value)?.[0] ?? ''}${MASK}`;
}
