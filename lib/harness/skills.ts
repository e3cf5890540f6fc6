import { parse } from 'yaml';
import { z } from 'zod';
import type { GitDir } from '../git/git.ts';
import { readFiles } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { liveSkills } from './materialise.ts';

const MANIFEST = /^([^/]+)\/SKILL\.md$/;
const FRONT_MATTER = /^---[ \t]*\r?\n(.*?)^---[ \t]*\r?$/ms;

export const Skill = z.object({
  name: z.string(),
  description: z.string(),
  allowedTools: z.array(z.string()),
  manifest: z.string(),
  files: z.array(z.string()),
});
export type Skill = z.infer<typeof Skill>;

/** The agent is given a skill whatever its front matter says, so a fault there does not hide it here. */
const FrontMatter = z
  .object({
    description: z.string().trim().catch(''),
    'allowed-tools': z
      .union([
        z.array(z.string()),
        z.string().transform((tools) => tools.match(/[^\s,(]+(\([^)]*\))?/g) ?? []),
      ])
      .catch([]),
  })
  .catch({ description: '', 'allowed-tools': [] });

/** The skills that an agent is given, by the names of their folders. */
export async function readSkills(dir: GitDir, controlSha: string): Promise<Skill[]> {
  const entries = (await liveSkills(dir, controlSha)).map(({ id, path }) => ({ id, path: pathText(path) }));
  const manifests = entries.filter(({ path }) => MANIFEST.test(path));
  if (manifests.length === 0) return [];
  const contents = await readFiles(
    dir,
    manifests.map(({ id }) => id),
  );
  return manifests.map(({ path }, index) => {
    const name = path.replace(MANIFEST, '$1');
    const manifest = new TextDecoder().decode(contents[index]);
    const yaml = manifest.startsWith('---') ? FRONT_MATTER.exec(manifest)?.[1] : undefined;
    const about = FrontMatter.parse(dataIn(yaml ?? ''));
    const files = entries
      .filter((entry) => entry.path.startsWith(`${name}/`))
      .map((entry) => entry.path.slice(name.length + 1));
    return { name, description: about.description, allowedTools: about['allowed-tools'], manifest, files };
  });
}

function dataIn(yaml: string): unknown {
  try {
    return parse(yaml, { logLevel: 'error' });
  } catch {
    return undefined;
  }
}
