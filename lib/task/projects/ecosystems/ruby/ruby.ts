import { ciCommandsOf } from '../../ci-commands.ts';
import type { Ecosystem } from '../../ecosystem.ts';
import { hasFile, type Manifests } from '../../manifests.ts';
import { checksOf, isRails } from './checks.ts';
import { LIBRARY, PRELOAD, PRELOAD_PATH } from './preload.ts';
import { rubyVersions } from './versions.ts';

const GEMS = '.gem/bundle';
const LINUX = process.arch === 'arm64' ? 'aarch64-linux' : 'x86_64-linux';

export const ruby: Ecosystem = {
  id: 'ruby',
  marker: /(^|\/)Gemfile$/,
  sources: /\.(rb|erb|rake)$/,
  reads: /(^|\/)(Gemfile(\.lock)?|Rakefile|[^/]+\.gemspec)$/,
  inputs: /(^|\/)(Gemfile[^/]*|\.ruby-version|\.bundle\/config)$|\.(gemspec|gemfile)$|(^|\/)vendor\/cache\//,
  // A repository's `.bundle/config` may choose `vendor/bundle`, and a gem commits no lockfile.
  keeps: { home: /^\.gem\/bundle(\/|$)/, workspace: /(^|\/)(Gemfile\.lock$|vendor\/bundle(\/|$))/ },
  downloads: /^\.gem\/bundle\/ruby\/[^/]+\/cache(\/|$)/,
  artifacts: ['/vendor/bundle/', '/Gemfile.lock', '/coverage/', '/.rspec_status', '/tmp/', '/log/*.log'],
  homeFiles: { [PRELOAD_PATH]: PRELOAD },

  describe(manifests, folder, repository) {
    if (!manifests.paths.has('Gemfile')) return undefined;
    const checks = checksOf(manifests, folder ? ciCommandsOf(repository, folder) : repository.ci);
    // Any other Gemfile only brings a tool, such as fastlane, CocoaPods or Jekyll.
    if (!checks.some(({ kind }) => kind === 'test') && !isRails(manifests) && !isGem(manifests))
      return undefined;
    const lock = manifests.texts.get('Gemfile.lock');
    return {
      manager: 'bundler',
      because: lock === undefined ? 'Gemfile' : 'Gemfile.lock',
      tools: ['ruby', 'bundle'],
      versions: rubyVersions(manifests),
      install: {
        commands: [lock && coversLinux(lock) ? 'BUNDLE_FROZEN=true bundle install' : 'bundle install'],
      },
      checks,
      env: ({ home }) => ({
        env: {
          BUNDLE_PATH: `${home}/${GEMS}`,
          RUBYLIB: `${home}/${LIBRARY}`,
          // Bundler switches to the version that wrote the lockfile, and 1.x does not start on today's Ruby.
          ...(/^BUNDLED WITH\s+1\./m.test(lock ?? '') && { BUNDLE_VERSION: 'system' }),
          ...(isRails(manifests) && { RAILS_ENV: 'test' }),
        },
      }),
    };
  },
};

function isGem(manifests: Manifests): boolean {
  return hasFile(manifests, /^[^/]+\.gemspec$/) && hasFile(manifests, /^lib\/.*\.rb$/);
}

/** Frozen, Bundler refuses a lockfile from another platform. Otherwise it adds this one, and keeps the versions. */
function coversLinux(lock: string): boolean {
  const [, platforms = ''] = /^PLATFORMS\r?\n((?: .*\r?\n)*)/m.exec(lock) ?? [];
  return platforms.split(/\s+/).some((platform) => ['ruby', LINUX, `${LINUX}-gnu`].includes(platform));
}
