import type { Wish } from '../../ecosystem.ts';
import type { Manifests } from '../../manifests.ts';

const IN_GEMFILE = /^ruby[ (]+((?:["'][^"'\n]+["'][, ]*)+)/m;
const IN_GEMSPEC = /\.required_ruby_version *= *(?:Gem::Requirement\.new\()?\[?((?:["'][^"'\n]+["'][, ]*)+)/;
const IN_LOCKFILE = /^RUBY VERSION\s+ruby (\d+\.\d+)/m;

/** They only narrow what `.ruby-version` says. */
export function rubyVersions({ texts }: Manifests): Wish[] {
  const gemspecs = [...texts.keys()].filter((path) => /^[^/]+\.gemspec$/.test(path));
  const places: [string, RegExp][] = [
    ['Gemfile', IN_GEMFILE],
    ['Gemfile.lock', IN_LOCKFILE],
    ...gemspecs.map((path): [string, RegExp] => [path, IN_GEMSPEC]),
  ];
  return places.flatMap(([file, pattern]) => {
    const version = pattern.exec(texts.get(file) ?? '')?.[1]?.replace(/["']|[, ]+$/g, '');
    return version ? { program: 'ruby', version, file, isLimit: true } : [];
  });
}
