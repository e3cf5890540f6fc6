import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const packageRoot: string = dirname(createRequire(import.meta.url).resolve('#package'));

/** A file that ships with Lathe, found alike from the source tree and from `dist/`. */
export function packagePath(...segments: string[]): string {
  return join(packageRoot, ...segments);
}
