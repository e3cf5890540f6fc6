import { argumentsIn } from '../../ci-commands.ts';
import type { Description, ProjectCheck } from '../../ecosystem.ts';
import { type BuildFacts, buildFilesOf, outputsOf, RUNS_TESTS, wrappedVersion } from './build.ts';
import { mavenJdks } from './versions.ts';

export const MAVEN = /(^|\/)mvnw?$/;
const POM = /(^|\/)pom\.xml$/;
const WRAPPER = '.mvn/wrapper/maven-wrapper.properties';

const LINT_GOAL =
  /^((spotless|checkstyle|pmd|spotbugs|fmt|ktlint|detekt|apache-rat):check|(spring-javaformat|formatter):validate)$/;
const NO_TESTS = ['-DskipTests', '-DskipITs'];
/** A plugin that CI turns off. */
const SKIP = /^-D(?!maven\.(test|main)\.)[\w.-]+\.skip(=true)?$/;
/** Surefire fetches its provider only when it has test classes to run, so `dependency:go-offline` misses that. */
const NO_MATCH = "'-Dtest=*#none' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false";
const NO_COMPILING = '-Dmaven.main.skip -Dmaven.test.skip';
/** Any other artifact that is not found may be a module of the build itself, which no later setup would find either. */
const FAILED_DOWNLOAD = /^\[ERROR\].*Could not (transfer|find artifact org\.apache\.maven\.)/m;

export function mavenBuild(facts: BuildFacts): Description | undefined {
  const { manifests, ci, hasTests } = facts;
  const { texts, paths } = manifests;
  const pom = texts.get('pom.xml');
  if (pom === undefined) return undefined;
  const pinned = wrappedVersion(texts.get(WRAPPER));
  // Any later Maven 3 builds what an earlier one does, so the wrapper's own download is spared.
  const needsWrapper = paths.has('mvnw') && Number.parseInt(pinned ?? '', 10) > 3;
  const mvn = needsWrapper ? 'sh ./mvnw -B' : 'mvn -B';
  const hasModules = /<(module|subproject)>/.test(pom);
  // A module may need another's jar.
  const phase = hasModules ? 'package' : 'test';
  const others = checksInCi(argumentsIn(ci, MAVEN), mvn);
  return {
    manager: 'maven',
    because: 'pom.xml',
    tools: needsWrapper ? ['java'] : ['java', 'mvn'],
    versions: [
      ...mavenJdks(facts, buildFilesOf(manifests, POM)),
      ...(pinned && !needsWrapper
        ? [{ program: 'maven', version: `^${pinned}`, file: WRAPPER, isLimit: true }]
        : []),
    ],
    install: {
      commands: [
        ...others.map(({ run }) => `${run} --fail-never`),
        // Sources that do not compile are for the checks to report.
        `${mvn} ${phase} ${NO_MATCH} || ${mvn} -q test ${NO_COMPILING}`,
      ],
      incompleteWhen: FAILED_DOWNLOAD,
    },
    checks: [
      { kind: hasTests ? 'test' : 'build', run: `${mvn} ${phase} --fail-at-end`, sameAs: RUNS_TESTS },
      ...others,
    ],
    includes: (folder) => hasModules || /(^|\/)src\//.test(folder),
    artifacts: outputsOf(manifests, POM, 'target'),
  };
}

/** Linters are mostly bound to `verify`. So are integration tests, which tend to need Docker. */
function checksInCi(words: string[], mvn: string): ProjectCheck[] {
  const skips = new Set([...NO_TESTS, ...words.filter((word) => SKIP.test(word))]);
  const verify: ProjectCheck = { kind: 'build', name: 'verify', run: [mvn, 'verify', ...skips].join(' ') };
  const goals = [...new Set(words.filter((word) => LINT_GOAL.test(word)))];
  return [
    ...(words.includes('verify') || words.includes('install') ? [verify] : []),
    ...goals.map((name): ProjectCheck => ({ kind: 'lint', name, run: `${mvn} test-compile ${name}` })),
  ];
}
