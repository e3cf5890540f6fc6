import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { filesUnder } from './files.mjs';
import { isOnPath } from './search-path.mjs';
import { run, SetUpError, say } from './terminal.mjs';

/** The system's hooks would act on the system's own lists and caches. */
const NO_HOOKS = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success']
  .map((hook) => `#clear APT::Update::${hook};\n`)
  .join('');

const NOTHING_INSTALLED = ['-o', 'Dir::State::status=/dev/null'];

/** @type {import('./programs.mjs').Source} */
export const debian = {
  name: 'Debian',
  isAvailable: (program) => program.debian.length > 0 && isOnPath('apt-get') && isOnPath('dpkg-deb'),
  unpack(program, folder, downloads) {
    const apt = privateApt(downloads);
    try {
      apt('update');
    } catch (error) {
      // One broken source fails the update, yet the list that we need may have come.
      if (!(error instanceof SetUpError)) throw error;
      say(error.message);
    }
    /** @type {(...flags: string[]) => string[]} */
    const plan = (...flags) =>
      apt(...flags, '--simulate', '--no-install-recommends', 'install', ...program.debian).match(
        /(?<=^Inst )\S+/gm,
      ) ?? [];
    const { debianParts } = program;
    const missingLibraries = plan().filter((name) => name.startsWith('lib'));
    const parts = debianParts ? plan(...NOTHING_INSTALLED).filter((name) => debianParts.test(name)) : [];
    apt('download', ...new Set([...program.debian, ...parts, ...missingLibraries]));
    for (const archive of readdirSync(downloads).filter((name) => name.endsWith('.deb'))) {
      run('dpkg-deb', ['--extract', join(downloads, archive), folder]);
    }
    const variables = program.relocate?.(folder);
    const libraries = filesUnder(folder).filter((file) => /\/lib[^/]*\.so(\.\d+)*$/.test(file));
    return {
      executable: join(folder, program.debianExecutable ?? `usr/bin/${program.name}`),
      variables,
      libraryFolders: [...new Set(libraries.map(dirname))],
    };
  },
};

/**
 * The machine's sources and keys, with lists and a cache of our own: it may have no lists, and we no root.
 * @param {string} folder
 * @returns {(...args: string[]) => string}
 */
function privateApt(folder) {
  const [lists, config] = [join(folder, 'lists'), join(folder, 'apt.conf')];
  mkdirSync(join(lists, 'partial'), { recursive: true });
  writeFileSync(config, NO_HOOKS);
  const options = [`Dir::State::Lists=${lists}`, `Dir::Cache=${folder}`, 'Acquire::Languages=none'];
  const flags = ['-c', config, ...options.flatMap((option) => ['-o', option])];
  return (...args) => run('apt-get', [...flags, ...args], { cwd: folder });
}
