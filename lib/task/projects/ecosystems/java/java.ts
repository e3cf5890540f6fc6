import { argumentsIn, ciCommandsOf } from '../../ci-commands.ts';
import type { Ecosystem } from '../../ecosystem.ts';
import { hasFile } from '../../manifests.ts';
import { GRADLE, gradleBuild } from './gradle.ts';
import { HOME_FILES } from './home-files.ts';
import { MAVEN, mavenBuild } from './maven.ts';

const TEST = /(^|\/)(src\/\w*[tT]est|tests?)\/.*\.(java|kt|groovy|scala)$/;

/** Maven and Gradle, for any language of the JVM. A folder that has both builds is checked by one. */
export const java: Ecosystem = {
  id: 'java',
  marker: /(^|\/)(pom\.xml|settings\.gradle(\.kts)?|gradlew)$/,
  sources: /\.(java|kt|scala|groovy)$/,
  reads: /(^|\/)(pom\.xml|(build|settings)\.gradle(\.kts)?|gradlew|(maven|gradle)-wrapper\.properties)$/,
  inputs:
    /(^|\/)(pom\.xml|mvnw|gradlew|gradle\.properties)$|\.(gradle(\.kts)?|lockfile|versions\.toml)$|(^|\/)(\.mvn|buildSrc|build-logic)\/|^(?!(.*\/)?src\/)(.*\/)?gradle\//,
  keeps: { home: /^(\.m2\/(repository|wrapper)|\.gradle\/(caches(?!\/build-cache)|wrapper|jdks))(\/|$)/ },
  downloads: /^(\.m2\/(repository|wrapper)|\.gradle\/(caches\/modules-2|wrapper|jdks))(\/|$)/,
  artifacts: ['.gradle/', '.kotlin/', 'dependency-reduced-pom.xml', '.flattened-pom.xml'],
  homeFiles: HOME_FILES,

  describe(manifests, folder, repository) {
    const ci = folder ? ciCommandsOf(repository, folder) : repository.ci;
    const facts = { manifests, repository, folder, ci, hasTests: hasFile(manifests, TEST) };
    const [maven, gradle] = [mavenBuild(facts), gradleBuild(facts)];
    const isInCi = (program: RegExp): boolean => argumentsIn(ci, program).length > 0;
    return isInCi(GRADLE) && !isInCi(MAVEN) ? (gradle ?? maven) : (maven ?? gradle);
  },
};
