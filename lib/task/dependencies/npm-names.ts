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
  [ -x "$folder/node" ] && [ ! "$folder/node" -ef "$0" ] && exec "$folder/node" --require "$(readlink -f "$0").cjs" "$@"
done
exit 127
`;

/** With `env NAME=value`, a credential would be on a command line. */
const PRELOAD = `Object.assign(process.env, JSON.parse(process.env.${CARRIER} || '{}'));\n`;

export function needsWrapper(variables: Record<string, string>): boolean {
  return Object.keys(variables).some((name) => !SHELL_NAME.test(name));
}

/** The same variables, in a form that a shell passes on. npm's get pnpm's names too, which alone it reads from 11 on. */
export function throughShell(variables: Record<string, string>): Record<string, string> {
  const given = Object.entries(variables);
  const forPnpm = given.filter(([name]) => /^npm_config_/i.test(name));
  const entries = [
    ...forPnpm.map(([name, value]) => [`${name[0] === 'N' ? 'P' : 'p'}${name}`, value] as const),
    ...given,
  ];
  const carried = entries.filter(([name]) => !SHELL_NAME.test(name));
  return {
    ...Object.fromEntries(entries.filter(([name]) => SHELL_NAME.test(name))),
    ...(carried.length > 0 && { [CARRIER]: JSON.stringify(Object.fromEntries(carried)) }),
  };
}

export async function writeNodeWrapper(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  // The sandbox's user runs them, whatever the operator's umask.
  await chmod(folder, 0o755);
  for (const [name, text] of Object.entries({ 'node.cjs': PRELOAD, node: NODE_WRAPPER })) {
    // Other sandboxes may be running the one that is there.
    const draft = join(folder, `.${randomUUID()}`);
    await writeFile(draft, text);
    await chmod(draft, 0o755);
    await rename(draft, join(folder, name));
  }
}
