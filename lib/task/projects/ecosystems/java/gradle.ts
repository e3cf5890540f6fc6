import { argumentsIn } from '../../ci-commands.ts';
import type { Description, ProjectCheck } from '../../ecosystem.ts';
import { hasFile, type Manifests } from '../../manifests.ts';
import { type BuildFacts, buildFilesOf, outputsOf, RUNS_TESTS, wrappedVersion } from './build.ts';
import { DOWNLOAD_SCRIPT } from './home-files.ts';
import { gradleJdks } from './versions.ts';

export const GRADLE = /(^|\/)gradlew?$/;
const GRADLE_WRAPPER = 'gradle/wrapper/gradle-wrapper.properties';
const GRADLE_SCRIPT = /(^|\/)(build|settings)\.gradle(\.kts)?$/;

const SETTINGS = ['settings.gradle', 'settings.gradle.kts'];
const LINT_TASK =
  /^((spotless|ktlint|ktfmt|api)Check|detekt|(checkstyle|pmd|spotbugs)(Main|Test)|checkFormat)$/;

export function gradleBuild(facts: BuildFacts): Description | undefined {
  const { manifests, folder, ci, hasTests } = facts;
  const { paths, texts } = manifests;
  const because = ['build.gradle', 'build.gradle.kts', ...SETTINGS].find((path) => paths.has(path));
  if (!because) return undefined;
  const wrapper = wrapperOf(manifests);
  const version = wrappedVersion(texts.get(GRADLE_WRAPPER));
  const pin = version ? { program: 'gradle', version, file: GRADLE_WRAPPER } : undefined;
  const gradle = wrapper ?? 'gradle';
  const tasks = hasTests ? testTasksOf(manifests) : ['assemble'];
  const main: ProjectCheck = {
    kind: hasTests ? 'test' : 'build',
    run: `${gradle} ${tasks.join(' ')} --continue`,
    sameAs: RUNS_TESTS,
  };
  const build: Description = {
    manager: 'gradle',
    because,
    tools: wrapper ? ['java'] : ['java', 'gradle'],
    versions: [
      ...gradleJdks(facts, buildFilesOf(manifests, GRADLE_SCRIPT), pin),
      ...(pin && !wrapper ? [pin] : []),
    ],
    checks: [main],
    includes: (below) =>
      !paths.has(`${below}/gradlew`) || /(^|\/)(src|buildSrc|build-logic)(\/|$)/.test(below),
    artifacts: outputsOf(manifests, GRADLE_SCRIPT, 'build'),
    // The JVM does not read HOME.
    env: ({ home }) => ({
      env: { GRADLE_USER_HOME: `${home}/.gradle`, GRADLE_OPTS: '-Dorg.gradle.daemon=false' },
    }),
  };
  // Below the root, it is the shell around an app in another language, as React Native and Flutter have.
  if (isForAndroid(manifests))
    return folder ? undefined : { ...build, tools: [], checks: [{ ...main, needs: 'the Android SDK' }] };

  const others = tasksInCi(argumentsIn(ci, GRADLE), hasTests ? tasks : []);
  const download = `${gradle} -I "$HOME/${DOWNLOAD_SCRIPT}" -Dorg.gradle.configuration-cache=false`;
  const all = [...tasks, ...others.map(({ name }) => name)].join(' ');
  return {
    ...build,
    // Sources that do not compile are for the checks to report.
    install: {
      commands: [`${download} ${all} --continue || ${download} -q resolveTestClasspath`],
      incompleteWhen: /> Could not (get resource|GET|HEAD) /,
    },
    checks: [
      main,
      ...others.map(
        ({ name, without }): ProjectCheck => ({
          kind: name === 'build' ? 'build' : 'lint',
          name,
          run: `${gradle} ${[name, ...without].join(' -x ')} --continue`,
        }),
      ),
    ],
  };
}

/** Through its shell, since it may lack the executable bit. Nothing if it cannot run. */
function wrapperOf({ paths, texts }: Manifests): string | undefined {
  const script = texts.get('gradlew');
  const isWhole = paths.has(GRADLE_WRAPPER) && paths.has('gradle/wrapper/gradle-wrapper.jar');
  if (!script || !isWhole || script.includes('\r')) return undefined;
  return /^#!.*bash/.test(script) ? 'bash ./gradlew' : 'sh ./gradlew';
}

function isForAndroid(manifests: Manifests): boolean {
  return (
    hasFile(
      manifests,
      /^(?!.*(^|\/)(resources|samples?|examples?)\/)(.*\/)?src\/\w+\/AndroidManifest\.xml$/,
    ) || buildFilesOf(manifests, GRADLE_SCRIPT).some(([, text]) => /^[ \t]*android\s*\{/m.test(text))
  );
}

/** Kotlin Multiplatform has no `test`, and its other targets need a browser or a native compiler. */
function testTasksOf(manifests: Manifests): string[] {
  if (!hasFile(manifests, /(^|\/)src\/(common|jvm)Test\//)) return ['test'];
  return hasFile(manifests, /(^|\/)src\/test\//) ? ['test', 'jvmTest'] : ['jvmTest'];
}

/** `build` includes `check`, and that the linters. What CI leaves out of either, Lathe does too. */
function tasksInCi(words: string[], testTasks: string[]): { name: string; without: string[] }[] {
  const isExcluded = (_: string, at: number): boolean =>
    ['-x', '--exclude-task'].includes(words[at - 1] ?? '');
  const run = words.filter((word, at) => !isExcluded(word, at));
  const excluded = words.filter(isExcluded).filter((word) => /^[\w:]+$/.test(word));
  const whole = ['build', 'check'].find((task) => run.includes(task));
  const linters = [...new Set(run)].filter(
    (word) => LINT_TASK.test(word) && (!whole || excluded.includes(word)),
  );
  return [
    ...(whole ? [{ name: whole, without: [...new Set([...testTasks, ...excluded])] }] : []),
    ...linters.map((name) => ({ name, without: [] })),
  ];
}
