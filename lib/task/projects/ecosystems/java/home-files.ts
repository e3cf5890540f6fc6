/** For setup alone. */
export const DOWNLOAD_SCRIPT = '.gradle/lathe-download.gradle';

/**
 * Maven's launcher reads this. Proxies and mirrors can be named only in a settings file, and the proxy's port is known
 * only now. As global settings, they leave room for a repository's own. Like those that they replace, they block plain HTTP.
 */
const MAVEN_RC = `
lathe_settings=$(mktemp)
{
  echo '<settings><localRepository>\${env.HOME}/.m2/repository</localRepository><proxies>'
  for lathe_protocol in \${HTTPS_PROXY:+https http}; do
    lathe_proxy=\${HTTPS_PROXY#*//}
    echo "<proxy><id>lathe-$lathe_protocol</id><protocol>$lathe_protocol</protocol>
      <host>\${lathe_proxy%:*}</host><port>\${lathe_proxy##*:}</port>
      <nonProxyHosts>localhost|127.0.0.1</nonProxyHosts></proxy>"
  done
  echo '</proxies><mirrors>'
  [ -z "$MAVEN_MIRROR_URL" ] || echo "<mirror><id>lathe-mirror</id>
    <url>\\\${env.MAVEN_MIRROR_URL}</url><mirrorOf>\${MAVEN_MIRROR_OF:-central}</mirrorOf></mirror>"
  echo '<mirror><id>maven-default-http-blocker</id><mirrorOf>external:http:*</mirrorOf>
    <url>http://blocked.invalid/</url><blocked>true</blocked></mirror></mirrors>'
  [ -z "$MAVEN_MIRROR_PASSWORD" ] || echo '<servers><server><id>lathe-mirror</id>
    <username>\${env.MAVEN_MIRROR_USERNAME}</username><password>\${env.MAVEN_MIRROR_PASSWORD}</password></server></servers>'
  echo '</settings>'
} >"$lathe_settings"
set -- "$@" --global-settings "$lathe_settings"
MAVEN_OPTS="$JAVA_OPTS $MAVEN_OPTS"
`;

/** Gradle has no mirrors of its own, so each repository is pointed at Maven's. */
const GRADLE_MIRROR = `
def env = System.getenv()
if (!env.MAVEN_MIRROR_URL) return

def redirect = { repositories ->
  repositories.withType(MavenArtifactRepository).configureEach { repository ->
    def isCentral = repository.url?.host == new URI(ArtifactRepositoryContainer.MAVEN_CENTRAL_URL).host
    if (!isCentral && !(env.MAVEN_MIRROR_OF == '*' && repository.url?.host)) return
    repository.url = env.MAVEN_MIRROR_URL
    if (repository.hasProperty('allowInsecureProtocol')) repository.allowInsecureProtocol = true
    if (!env.MAVEN_MIRROR_PASSWORD) return
    repository.credentials.username = env.MAVEN_MIRROR_USERNAME
    repository.credentials.password = env.MAVEN_MIRROR_PASSWORD
  }
}
beforeSettings { settings ->
  redirect(settings.buildscript.repositories)
  redirect(settings.pluginManagement.repositories)
}
settingsEvaluated { settings ->
  def plugins = settings.pluginManagement.repositories
  if (plugins.empty) plugins.gradlePluginPortal()
  if (settings.hasProperty('dependencyResolutionManagement')) redirect(settings.dependencyResolutionManagement.repositories)
}
beforeProject { project ->
  redirect(project.buildscript.repositories)
  redirect(project.repositories)
}
`;

/** A task's inputs are downloaded before its first action. */
const GRADLE_DOWNLOAD = `
startParameter.buildCacheEnabled = false
beforeProject { project ->
  project.tasks.withType(Test).configureEach { doFirst { throw new StopExecutionException() } }
  project.tasks.register('resolveTestClasspath') {
    doLast { project.configurations.findByName('testRuntimeClasspath')?.resolve() }
  }
}
`;

export const HOME_FILES = {
  '.mavenrc': MAVEN_RC,
  '.gradle/init.d/lathe-mirror.gradle': GRADLE_MIRROR,
  [DOWNLOAD_SCRIPT]: GRADLE_DOWNLOAD,
};
