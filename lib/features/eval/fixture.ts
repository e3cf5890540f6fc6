import { readdir, readFile } from 'node:fs/promises';
import { z } from 'zod';
import { EVAL_MODES } from '../../domain/outcome/evaluation.ts';
import { Policy } from '../../domain/policy/policy.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { listFolders } from '../../infra/git/listing.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { EVALS } from '../../task/archive/retention.ts';
import { packagePath } from '../../util/package.ts';
import { UserError } from '../../util/user-error.ts';

export const FIXTURES: string = `${EVALS}/fixtures`;
export const HARVESTED = 'merged-';
const NAME = /^[a-z\d][\w.-]{0,63}$/i;

/** `manifest.json`. docs/using/learning.md describes the format. */
export const Manifest = z
  .strictObject({
    schema_version: z.literal(1),
    title: z.string().min(1),
    mode: z.enum(EVAL_MODES).default('process'),
    expects: z.enum(['change', 'question']).default('change'),
    checks: z.array(z.string().regex(/\S/)).default([]),
    prints: z.array(z.string()).default([]),
    touches: z.array(z.string()).default([]),
    removes: z.array(z.string()).default([]),
    setup: Policy.shape.setup.default('auto'),
    verify: Policy.shape.verify.default('auto'),
    created_at: z.iso.datetime({ offset: true }).optional(),
    numbers: z.array(z.number()).default([]),
    runs: z.array(z.string()).default([]),
    commit: z.string().optional(),
  })
  .refine(({ expects, checks }) => expects === 'question' || checks.length > 0, {
    path: ['checks'],
    error: 'needs a command, unless the fixture expects a question',
  });
export type Manifest = z.infer<typeof Manifest>;

/** A task that an eval can replay. */
export interface Fixture {
  name: string;
  manifest: Manifest;
  /** Of its folder. Absent for one that comes with Lathe. */
  tree?: string;
}

/** The repository's own, newest first, and then those that come with Lathe. Its own hides one of the same name. */
export async function listFixtures(dir: GitDir, controlSha: string): Promise<Fixture[]> {
  const folders = await listFolders(dir, controlSha, [FIXTURES]);
  const paths = folders.map(({ id }) => `${id}:manifest.json`);
  const manifests = await readFiles(dir, paths);
  const own = folders
    .map(({ name, id }, i) => ({ name: name.slice(FIXTURES.length + 1), tree: id, json: manifests[i] }))
    // What is left of a harvested one that a person has dropped keeps it from being harvested again.
    .filter(({ name, json }) => json || !name.startsWith(HARVESTED))
    .map(({ name, tree, json }) => ({ ...fixtureOf(name, json), tree }))
    .sort((a, b) => ageOf(b) - ageOf(a));
  const folder = packagePath('fixtures', 'evals');
  const shipped = (await readdir(folder))
    .filter((name) => !own.some((each) => each.name === name))
    .sort()
    .map(async (name) => fixtureOf(name, await readFile(`${folder}/${name}/manifest.json`)));
  return [...own, ...(await Promise.all(shipped))];
}

/** In milliseconds since 1970. One with no date is older than any run. */
export function ageOf({ manifest }: Fixture): number {
  return manifest.created_at ? Date.parse(manifest.created_at) : 0;
}

export function fixtureNamed(fixtures: Fixture[], name: string): Fixture {
  const found = fixtures.find((fixture) => fixture.name === name);
  if (!found) throw new UserError(`There is no fixture named ${name}. \`lathe eval list\` lists them.`);
  return found;
}

export function invalidFixture(name: string, cause: string): UserError {
  return new UserError(`The fixture ${FIXTURES}/${name} is not valid: ${cause}.`);
}

function fixtureOf(name: string, json: Buffer | undefined): Fixture {
  if (!NAME.test(name)) throw invalidFixture(name, 'its name must be letters, digits and hyphens');
  if (!json) throw invalidFixture(name, 'it has no manifest.json');
  try {
    return { name, manifest: Manifest.parse(JSON.parse(new TextDecoder().decode(json))) };
  } catch (error) {
    const cause =
      error instanceof z.ZodError
        ? error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; ')
        : 'it must be JSON, saved as UTF-8';
    throw invalidFixture(name, `in manifest.json, ${cause}`);
  }
}
