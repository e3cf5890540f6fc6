import { SHORTEST_SECRET } from '../redact/placeholders.ts';
import { UserError } from '../user-error.ts';
import { isFindable, passwordsIn } from './setup-env.ts';

export const MAX_SECRET_BYTES: number = 16 * 1024;
export const TOO_LONG: string = `has more than ${MAX_SECRET_BYTES / 1024} KiB`;
const MAX_NAME_LENGTH = 200;

const NAME = /^(?:npm_config_[!-<>-~]+|(?!__)[a-z_]\w*)$/i;

/** These choose the programs that run, or the way to the network. Only setup would have them, and nobody could see why. */
const RESERVED = new RegExp(
  `^(?:${[
    'PATH|HOME|TMPDIR|PWD|SHELL|USER|IFS|ENV|BASH_ENV|CI|(?:LATHE|LD|DYLD)_.*',
    'NODE_(?:OPTIONS|PATH)|PYTHON(?:PATH|HOME)|VIRTUAL_ENV|JAVA_(?:HOME|OPTS|TOOL_OPTIONS)',
    '.*[_-](?:NO)?PROXY',
  ].join('|')})$`,
  'i',
);

/** A name that is refused as malformed is not repeated, since it may be the value. */
export function checkSecretName(name: string): void {
  if (!NAME.test(name) || name.length > MAX_NAME_LENGTH) {
    throw new UserError(
      `A secret's name is that of a variable, such as NPM_TOKEN, or one of npm's, such as npm_config_//npm.example.com/:_authToken. It has at most ${MAX_NAME_LENGTH} characters.`,
    );
  }
  if (RESERVED.test(name))
    throw new UserError(
      `${name} cannot be a secret: the sandbox needs its own, to find programs or the network.`,
    );
}

/** The value in what was typed or piped: with LF, and without a byte order mark or any space around it. */
export function secretValueOf(name: string, text: string): string {
  const value = text.trim().replaceAll('\r\n', '\n');
  const problem = problemOf(value);
  if (problem) throw new UserError(`The value of ${name} ${problem}.`);
  return value;
}

function problemOf(value: string): string | undefined {
  if (!value) return 'is empty';
  if (Buffer.byteLength(value) > MAX_SECRET_BYTES) return TOO_LONG;
  if (/\uFFFD|(?![\t\n])\p{Cc}/u.test(value))
    return 'has control characters, or is not in UTF-8. Save it as UTF-8, or give a binary one in base64';
  if (/^(["']).*\1$/.test(value)) return 'is in quotes, which the registry would get too. Leave them out';
  if (/^\$\{?[A-Z_]+\}?$/.test(value)) return 'is the name of a variable, which no shell has expanded';
  const needs = `cannot be told from other text, and so could not be kept out of files and logs. That takes ${SHORTEST_SECRET} characters, or 14 for a word or a number`;
  if (!passwordsIn(value).every(isFindable)) return `has a password that ${needs}`;
  if (!isFindable(value))
    return `${needs}. A user's name or another plain setting belongs in the policy's \`env\``;
  return undefined;
}
