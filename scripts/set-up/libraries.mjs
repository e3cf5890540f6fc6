import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { unpackPackages } from './debian.mjs';
import { say } from './terminal.mjs';

/** The full tier serves these from loopback, in place of Maven Central and RubyGems. */
const PACKAGES = [
  ...['compiler', 'resources', 'jar'].map((plugin) => `libmaven-${plugin}-plugin-java`),
  ...['libsurefire-java', 'junit4', 'ruby-rspec', 'ruby-minitest', 'ruby-test-unit', 'rake'],
];
/** Those of their dependencies that are libraries of the same kind. */
const PARTS = /-java$|^junit|^ruby-/;

/**
 * @param {string} tools
 * @returns {{ isDone(): boolean, run(): void }}
 */
export function librariesStep(tools) {
  const folder = join(tools, 'libraries');
  const downloads = join(tools, 'downloads');
  function run() {
    say(`Unpacking Debian's Java and Ruby libraries into ${folder}`);
    mkdirSync(downloads, { recursive: true });
    try {
      unpackPackages(PACKAGES, PARTS, join(downloads, 'unpacked'), downloads);
      renameSync(join(downloads, 'unpacked'), folder);
    } finally {
      rmSync(downloads, { recursive: true, force: true });
    }
  }
  return { isDone: () => existsSync(folder), run };
}
