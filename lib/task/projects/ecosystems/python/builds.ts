import type { ProjectCheck } from '../../ecosystem.ts';
import type { Manager } from './managers/manager.ts';
import type { Package } from './packages.ts';

const COMPILING_BACKEND = /^(maturin|mesonpy|scikit_build_core)\b/;
const EXTENSIONS = /^[^#\n]*\b(ext[_-]modules|rust_extensions|cffi_modules)\b/m;
const NATIVE_SOURCE =
  /\.([ch](c|h|pp|xx)?|cuh?|pyx|px[di]|f\d*|rs|cmake)$|(^|\/)(CMakeLists\.txt|meson\.build|Cargo\.(toml|lock))$/i;

/** What must happen before the tests, and cannot be kept from setup since it depends on the code that is checked. */
export function buildsOf(pkg: Package, { add }: Manager, ci: string): ProjectCheck[] {
  const builds: ProjectCheck[] = [];
  if (isCompiled(pkg)) builds.push({ kind: 'build', run: `${add} --force-reinstall --no-deps -e .` });
  if (pkg.paths.includes('alembic.ini') && ci.includes('alembic upgrade head'))
    builds.push({ kind: 'build', name: 'migrations', run: 'alembic upgrade head' });
  return builds;
}

/** The programs that its extensions are built with. */
export function compilersFor(pkg: Package): string[] {
  if (!isCompiled(pkg)) return [];
  const hasRust = pkg.paths.some((path) => path.endsWith('.rs'));
  return ['python3-dev', ...(hasRust ? ['cargo'] : [])];
}

/** These backends build into the venv, which setup keeps. Tests must not pass on what an older commit built. */
export function builtIntoVenv({ folder, pyproject, paths }: Package): string[] {
  if (!COMPILING_BACKEND.test(pyproject.backend)) return [];
  return paths.filter((path) => NATIVE_SOURCE.test(path)).map((path) => `./${folder}/${path}`);
}

function isCompiled({ pyproject, textOf }: Package): boolean {
  const hasExtensions = ['setup.py', 'pyproject.toml'].some((path) => EXTENSIONS.test(textOf(path)));
  return pyproject.isPackage && (hasExtensions || COMPILING_BACKEND.test(pyproject.backend));
}
