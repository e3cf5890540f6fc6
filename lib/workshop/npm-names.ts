import { randomUUID } from 'node:crypto';
import { chmod, mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/*
 * npm reads names such as `npm_config_@acme:registry`, which a POSIX shell drops from its environment, and there is
 * a shell before nearly every npm. So they travel in the value of another variable, and a `node` that is first on
 * PATH sets them again for npm, pnpm and Yarn.
 */

const CARRIER = 'LATHE_NPM_CONFIG';
const SHELL_NAME = /^[A-Za-z_]\w*$/;

/** Starts the next `node` on PATH. */
const NODE_WRAPPER = `#!/bin/sh
set -f
rest=\${PATH#*"\${0%/*}":}
IFS=:
for folder in $rest; do
  [ -x "$folder/node" ] && [ ! "$folder/node" -ef "$0" ] && IFS=' ' && exec env $${CARRIER} "$folder/node" "$@"
done
exit 127
`;

export function needsWrapper(variables: Record<string, string>): boolean {
  return Object.keys(variables).some((name) => !SHELL_NAME.test(name));
}

/** The same variables, in a form that a shell passes on. No value has a space in it. */
export function throughShell(variables: Record<string, string>): Record<string, string> {
  const entries = Object.entries(variables);
  const carried = entries.filter(([name]) => !SHELL_NAME.test(name)).map((pair) => pair.join('='));
  return {
    ...Object.fromEntries(entries.filter(([name]) => SHELL_NAME.test(name))),
    ...(carried.length > 0 && { [CARRIER]: carried.join(' ') }),
  };
}

/** Other boxes may be running it. */
export async function writeNodeWrapper(folder: string): Promise<void> {
  const draft = join(folder, `.${randomUUID()}`);
  await mkdir(folder, { recursive: true });
  await writeFile(draft, NODE_WRAPPER);
  // The sandbox's user runs it, whatever the operator's umask.
  await Promise.all([chmod(folder, 0o755), chmod(draft, 0o755)]);
  await rename(draft, join(folder, 'node'));
}
