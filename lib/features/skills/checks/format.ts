import { z } from 'zod';
import { splitManifest } from '../../../task/harness/skills.ts';

const MAX_BYTES = 15_000;
const MAX_LINES = 500;

export const SKILL_NAME: RegExp = /^(?=.{1,64}$)[a-z\d]+(-[a-z\d]+)*$/;

/** The Agent Skills format, without `allowed-tools`: a learned skill is granted nothing. */
const FrontMatter = z.strictObject({
  name: z.string(),
  description: z
    .string()
    .trim()
    .min(1)
    .max(1024)
    .regex(/^[^<>]*$/, 'must have no < or >'),
  license: z.string().optional(),
  compatibility: z.string().min(1).max(500).optional(),
  metadata: z.record(z.string(), z.string()).optional(),
});

export function sizeProblem(manifest: string): string | undefined {
  const isLarge = Buffer.byteLength(manifest) > MAX_BYTES || manifest.split('\n').length > MAX_LINES;
  return isLarge ? `size: a skill has at most ${MAX_BYTES} bytes and ${MAX_LINES} lines` : undefined;
}

export function formatProblems(name: string, manifest: string): string[] {
  const { frontMatter, body } = splitManifest(manifest);
  if (frontMatter === undefined) return ['format: SKILL.md must begin with YAML front matter'];
  const { data, error } = FrontMatter.safeParse(frontMatter);
  return [
    ...(error?.issues.map(({ path, message }) => [...path, message].join(': ')) ?? []),
    ...(data && data.name !== name ? ["the front matter's name is not the folder's"] : []),
    ...(body.trim() ? [] : ['it has no text below its front matter']),
  ].map((problem) => `format: ${problem}`);
}
