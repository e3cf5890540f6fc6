import { expect, test } from 'vitest';
import { installEach } from '../../lib/task/dependencies/unready.ts';
import { findProjects } from '../../lib/task/projects/find-projects.ts';
import { fits } from '../../lib/task/toolchains/ranges.ts';
import { wantedBy } from '../../lib/task/toolchains/wants.ts';
import { checksOf, commandsOf, installPlanOf, manifestsOf } from './support.ts';

const TESTS = { 'src/test/java/ATest.java': '' };
const MAVEN = { 'pom.xml': '<project/>', ...TESTS };
const GRADLE = { 'build.gradle': '', ...TESTS };
const MVN_TEST = 'mvn -B test --fail-at-end';
const GRADLE_TEST = 'gradle test --continue';

const ci = (...lines) => ({ '.github/workflows/ci.yml': ['on: push', ...lines].join('\r\n') });
const pom = (text) => ({ ...MAVEN, 'pom.xml': `<project>${text}</project>` });
const mvnw = (version) => ({
  mvnw: '',
  '.mvn/wrapper/maven-wrapper.properties': `distributionUrl=https://example.com/${version}/apache-maven-${version}-bin.zip\r\n`,
});
const gradlePin = (version) => ({
  'gradle/wrapper/gradle-wrapper.properties': `distributionUrl=https\\://example.com/gradle-${version}-all.zip\n`,
});
const gradlew = (script = '#!/bin/sh\n') => ({
  ...gradlePin('8.5'),
  gradlew: script,
  'gradle/wrapper/gradle-wrapper.jar': '',
});

test.each([
  ['Maven', MAVEN, [MVN_TEST]],
  ['modules', { ...pom('<module>a</module>'), 'a/pom.xml': '' }, ['mvn -B package --fail-at-end']],
  ["Maven 3's wrapper", { ...MAVEN, ...mvnw('3.9.9') }, [MVN_TEST]],
  ["Maven 4's wrapper", { ...MAVEN, ...mvnw('4.0.0-rc-4') }, ['sh ./mvnw -B test --fail-at-end']],
  ['a folder', { 'api/pom.xml': '', 'api/src/test/java/A.java': '' }, [`cd api && ${MVN_TEST}`]],
  [
    'what CI runs of Maven',
    { ...MAVEN, ...ci('run: ./mvnw -Dgpg.skip \\', '  verify spotless:check') },
    ['mvn -B verify -DskipTests -DskipITs -Dgpg.skip', MVN_TEST, 'mvn -B test-compile spotless:check'],
  ],
  [
    'what CI only mentions',
    { ...MAVEN, ...ci('- name: mvn verify', '# mvn verify', 'run: mvn test && npm install') },
    [MVN_TEST],
  ],
  [
    'what a Makefile runs for CI',
    { ...MAVEN, ...ci('run: make lint'), Makefile: 'lint:\n\tmvn pmd:check\n' },
    [MVN_TEST, 'mvn -B test-compile pmd:check'],
  ],
  ['a release', { ...MAVEN, '.github/workflows/a.yml': 'on: release\nrun: mvn verify' }, [MVN_TEST]],
  [
    "another folder's CI",
    { 'api/pom.xml': '', 'api/src/test/java/A.java': '', ...ci('run: cd web && mvn verify') },
    [`cd api && ${MVN_TEST}`],
  ],
  ['Gradle', GRADLE, [GRADLE_TEST]],
  ['Gradle without tests', { 'build.gradle.kts': '' }, ['gradle assemble --continue']],
  ["Gradle's wrapper", { ...GRADLE, ...gradlew() }, ['sh ./gradlew test --continue']],
  ['an old wrapper', { ...GRADLE, ...gradlew('#!/usr/bin/env bash\n') }, ['bash ./gradlew test --continue']],
  ['a wrapper with CRLF', { ...GRADLE, ...gradlew('#!/bin/sh\r\n') }, [GRADLE_TEST]],
  ['a wrapper without its jar', { ...GRADLE, ...gradlePin('8.5'), gradlew: '#!/bin/sh\n' }, [GRADLE_TEST]],
  [
    'included builds',
    { ...GRADLE, 'settings.gradle': '', 'a/build.gradle': '', 'plugin/settings.gradle': '' },
    [GRADLE_TEST],
  ],
  [
    'Kotlin Multiplatform',
    { 'build.gradle.kts': '', 'src/commonTest/kotlin/A.kt': '' },
    ['gradle jvmTest --continue'],
  ],
  [
    'what CI runs of Gradle',
    { ...GRADLE, ...ci('run: ./gradlew build -x javadoc') },
    ['gradle build -x test -x javadoc --continue', GRADLE_TEST],
  ],
  [
    'a linter alone',
    { ...GRADLE, ...ci('run: gradle test detekt -x check') },
    [GRADLE_TEST, 'gradle detekt --continue'],
  ],
  ['both builds', { ...MAVEN, ...GRADLE }, [MVN_TEST]],
  ['both, where CI runs Gradle', { ...MAVEN, ...GRADLE, ...ci('run: ./gradlew test') }, [GRADLE_TEST]],
])('the checks of %s', (_, files, commands) => {
  expect(commandsOf(files)).toEqual(commands);
});

test('a patch that moves from Maven to Gradle is checked with Gradle alone', () => {
  expect(commandsOf(MAVEN, GRADLE)).toEqual([GRADLE_TEST]);
});

test('an Android build is named as left out, and is no project inside an app in another language', () => {
  const android = { 'settings.gradle': '', 'app/build.gradle': 'android {\n}', 'app/src/test/A.kt': '' };
  expect(checksOf([android])).toMatchObject({ commands: [], leftOut: [{ needs: 'the Android SDK' }] });
  expect(installPlanOf(android).commands).toEqual([]);
  const app = Object.fromEntries(Object.entries(android).map(([path, text]) => [`android/${path}`, text]));
  expect(findProjects(manifestsOf(app)).projects).toEqual([]);
});

const toolchain = (number) => ({
  'build.gradle': `java {\n  toolchain {\n    languageVersion = JavaLanguageVersion.of(${number})`,
});

test.each([
  [pom('<java.version>17</java.version>'), [17, 21, 25]],
  [pom('<maven.compiler.source>1.7</maven.compiler.source>'), [8, 11, 17]],
  [pom('<release>11</release><profiles><release>25</release></profiles>'), [11, 17, 21, 25]],
  [pom('<release>8</release><requireJavaVersion><version>[17,22)</version>'), [17, 21]],
  [{ ...pom('<release>11</release>'), ...ci("java: [ '8', '17' ]", 'jdk:', '  - 21') }, [17, 21]],
  [{ ...pom('<release>11</release>'), ...ci('java-version: 17'), '.java-version': '21\n' }, [21]],
  [toolchain(17), [17]],
  [{ 'build.gradle.kts': 'kotlin { jvmToolchain(11) }' }, [11]],
  [{ ...toolchain(8), ...gradlePin('9.2.1') }, [17, 21, 25]],
  [{ 'build.gradle': 'sourceCompatibility = JavaVersion.VERSION_11', ...gradlePin('7.6') }, [11, 17]],
])('the JDKs that fit (%#)', (files, majors) => {
  const manifests = manifestsOf(files);
  const policy = { setup: 'auto', verify: 'auto', tools: {} };
  const { range } = wantedBy(policy, manifests, findProjects(manifests).projects).wants.find(
    ({ name }) => name === 'java',
  );
  expect([8, 11, 17, 21, 25].filter((major) => fits(`${major}.0.2`, range))).toEqual(majors);
});

test('setup depends on the build files and keeps downloads, but no build', () => {
  const inputs = [
    'build.gradle',
    'a/build.gradle',
    'a/gradle.lockfile',
    'gradle/libs.versions.toml',
    'buildSrc/src/main/A.kt',
  ];
  const others = ['a/src/main/java/gradle/build/A.java', 'README.md'];
  const plan = installPlanOf(Object.fromEntries([...inputs, ...others].map((path) => [path, ''])));
  expect(plan.inputs).toEqual(inputs);
  expect(plan.artifacts.filter((pattern) => pattern.includes('build/'))).toEqual([
    '/build/',
    '/a/build/',
    '/buildSrc/build/',
  ]);
  const kept = ['.m2/repository/a', '.gradle/caches/modules-2/a', '.gradle/wrapper/dists'];
  const all = [...kept, '.gradle/caches/build-cache-1/a', '.gradle/daemon'];
  expect(all.filter((path) => plan.keeps('home', path))).toEqual(kept);
});

test.each([
  [MAVEN, '[ERROR] Failed to execute goal a:b: Could not transfer artifact c:d:jar:1 from/to central', false],
  [MAVEN, '[ERROR] Failed to execute goal a:b: Could not find artifact org.apache.maven.surefire:c', false],
  [MAVEN, '[WARNING] Could not transfer metadata a:b\n[ERROR] Compilation failure', true],
  [GRADLE, "   > Could not get resource 'https://example.com/a.pom'.", false],
  [GRADLE, "Execution failed for task ':compileJava'.", true],
])(
  'a setup that went on after a failure is cached unless a download failed (%#)',
  async (files, output, isWhole) => {
    const facts = { policy: { setup: 'auto', verify: 'auto' }, withoutTools: [] };
    const ended = await installEach(installPlanOf(files), facts, { timeoutMs: 1000 }, async () => [
      { output },
    ]);
    expect(ended).toEqual({ unready: [], isWhole });
  },
);
