import { posix } from 'node:path';
import type { Manifests } from '../../manifests.ts';

/** What both build tools are chosen by. */
export interface BuildFacts {
  manifests: Manifests;
  repository: Manifests;
  folder: string;
  /** What CI runs for this folder. */
  ci: string;
  hasTests: boolean;
}

/** A call of either tool that runs the tests. A folder may have both builds. */
export const RUNS_TESTS =
  /\b(mvnw?|gradlew?)(?![^;&|]*( -DskipTests| -Dmaven\.test\.skip| -x test)(=true)?(\s|$))[^;&|]* (test|jvmTest|check|build|package|verify|install)([\s;]|$)/;

/** The version that a wrapper's properties pin. */
export function wrappedVersion(properties = ''): string | undefined {
  return /^[ \t]*distributionUrl\b.*\/[a-z-]{1,20}-(\d{1,3}(?:\.\d{1,3}){1,2})[^/\n]*$/m.exec(
    properties,
  )?.[1];
}

/** With their texts. Those among a module's sources are test data. */
export function buildFilesOf({ texts }: Manifests, pattern: RegExp): [path: string, text: string][] {
  return [...texts].filter(([path]) => pattern.test(path) && !/(^|\/)src\//.test(path));
}

/** A folder of this name in each module. Only there, since a package of the sources may have the same name. */
export function outputsOf({ paths }: Manifests, buildFile: RegExp, name: string): string[] {
  const modules = [...paths].flatMap((path) =>
    buildFile.test(path) ? posix.dirname(path) : (/^(.*?)\/src\/(main|test)\//.exec(path)?.[1] ?? []),
  );
  return [...new Set(modules)].map((module) => posix.join('/', module, name, '/'));
}
