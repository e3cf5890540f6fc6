import { posix } from 'node:path';
import semver from 'semver';
import { ciFilesOf } from '../../ci-commands.ts';
import type { Wish } from '../../ecosystem.ts';
import type { BuildFacts } from './build.ts';

/** Only these stay on offer for long. */
const LONG_TERM = [8, 11, 17, 21, 25];

/** The JDKs that run each Gradle, from that version on. */
const GRADLE_JDKS: [gradle: string, jdks: string][] = [
  ['9.1', '>=17'],
  ['9.0', '17 - 24'],
  ['8.5', '8 - 21'],
  ['7.3', '8 - 17'],
  ['5.0', '8 - 11'],
  ['0.0', '8'],
];

const POM_RELEASE =
  /<(?:maven\.compiler\.(?:release|testRelease|source|target)|release|source|(?:java|jdk)[.-]?[vV]ersion)>\s*(?:1\.)?(\d+)\s*</g;
const ENFORCED =
  /<requireJavaVersion>[\s\S]{0,1000}?<version>\s*\[(?:1\.)?(\d+)[\d.]*,\s*(?:(?:1\.)?(\d+)([)\]]))?/;
const GRADLE_TOOLCHAIN =
  /\b(?:(?:t|jvmT)oolchain ?[{.][^{}]{0,200}?JavaLanguageVersion\.of|jvmToolchain)\s?\(\s*["']?(\d+)/g;
const GRADLE_RELEASE =
  /\b(?:(?:source|target)Compatibility|release|jvmTarget)(?:\.set)?[ =("']{1,6}(?:JavaVersion\.VERSION_|JvmTarget\.JVM_)?(?:1[._])?(\d\d?)\b/g;
const CI_JAVA = /^[ \t-]*(?:java|jdk)(?:[-_]version)?:(.*(?:\r?\n[ \t]*- ["']?[\d.]+["']?)*)/gm;

export function mavenJdks(facts: BuildFacts, poms: [string, string][]): Wish[] {
  const [, from, to, bracket] = ENFORCED.exec(facts.manifests.texts.get('pom.xml') ?? '') ?? [];
  const enforced = from && `>=${from}${to ? ` <${bracket === ']' ? '=' : ''}${to}` : ''}`;
  // A profile may be for a newer JDK, as in a multi-release jar.
  const usual = poms.map(([path, text]): [string, string] => [
    path,
    text.replace(/<profiles>[\s\S]*?(<\/profiles>|$)|<!--[\s\S]*?(-->|$)/g, ''),
  ]);
  return [
    ...(enforced ? [limit(enforced, 'pom.xml')] : []),
    ...releaseIn(usual, POM_RELEASE),
    ...inCi(facts),
  ];
}

/** Gradle compiles with just the toolchain that is named, and can run on it too unless that is too old. */
export function gradleJdks(
  facts: BuildFacts,
  scripts: [string, string][],
  wrapper?: { version: string; file: string },
): Wish[] {
  const gradle = semver.coerce(wrapper?.version);
  const [, jdks = '*'] = GRADLE_JDKS.find(([from]) => gradle && semver.satisfies(gradle, `>=${from}`)) ?? [];
  const toolchain = highestIn(scripts, GRADLE_TOOLCHAIN);
  // Many plugins need 17, so a build that can fetch an older toolchain is left to do that.
  const oldest = scripts.some(([, text]) => text.includes('foojay')) ? 17 : 0;
  if (toolchain && toolchain.number >= oldest && !semver.ltr(`${toolchain.number}.0.0`, jdks))
    return [{ program: 'java', version: String(toolchain.number), file: toolchain.file }];
  return [
    ...releaseIn(scripts, GRADLE_RELEASE),
    ...inCi(facts),
    ...(wrapper ? [limit(jdks, wrapper.file)] : []),
  ];
}

/** A later JDK compiles for a release, until it drops that. */
function releaseIn(files: [string, string][], pattern: RegExp): Wish[] {
  const release = highestIn(files, pattern);
  if (!release) return [];
  const { number, file } = release;
  return [limit(number < 6 ? '8' : number === 6 ? '8 - 11' : number === 7 ? '8 - 17' : `>=${number}`, file)];
}

/** Plugins break on a JDK that is newer than they are, so one that CI uses is the safest. */
function inCi({ repository, folder }: BuildFacts): Wish[] {
  const found = ciFilesOf(repository)
    .filter(([, text]) => text.includes(folder))
    .flatMap(([path, text]) => {
      const numbers = [...text.matchAll(CI_JAVA)].flatMap(([, value = '']) => value.match(/[\d.]+/g) ?? []);
      const majors = numbers.map((number) => Number.parseInt(number.replace(/^1\./, ''), 10));
      return LONG_TERM.filter((major) => majors.includes(major)).map((major) => ({ major, path }));
    });
  const version = [...new Set(found.map(({ major }) => major))].join(' || ');
  return found[0] ? [limit(version, posix.relative(`/${folder}`, `/${found[0].path}`))] : [];
}

function highestIn(files: [string, string][], pattern: RegExp): { number: number; file: string } | undefined {
  return files
    .flatMap(([file, text]) =>
      Array.from(text.matchAll(pattern), ([, number]) => ({ number: Number(number), file })),
    )
    .toSorted((a, b) => b.number - a.number)[0];
}

function limit(version: string, file: string): Wish {
  return { program: 'java', version, file, isLimit: true };
}
