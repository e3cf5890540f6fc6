import { z } from 'zod';
import { LedgerLine } from '../../domain/outcome/library.ts';
import { yamlIn } from '../../domain/policy/yaml-bounds.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { isOrdinaryFile, listFiles, textsOf } from '../../infra/git/listing.ts';
import { entriesIn } from '../../util/json.ts';
import { ARCHIVE, LEDGER, MANIFEST, SKILLS } from './defaults.ts';

const FRONT_MATTER = /^---[ \t]*\r?\n(.*?)^---[ \t]*\r?$/ms;
const SKILL_FOLDER = /^(\.archive\/)?([^./][^/]*)\/SKILL\.md$/;

export const Skill = z.object({
  name: z.string(),
  description: z.string(),
  allowedTools: z.array(z.string()),
  manifest: z.string(),
  files: z.array(z.string()),
});
export type Skill = z.infer<typeof Skill>;

/** A skill as it is on the control branch. */
export interface StoredSkill extends Skill {
  category: string;
  isArchived: boolean;
  /** The blob of its SKILL.md. */
  version: string;
  /** Empty for a person's own skill. */
  ledger: LedgerLine[];
}

/** The agent is given a skill whatever its front matter says, so a mistake there does not hide it here. */
const FrontMatter = z
  .object({
    description: z.string().trim().catch(''),
    'allowed-tools': z
      .union([
        z.array(z.string()),
        z.string().transform((tools) => tools.match(/[^\s,(]+(\([^)]{0,200}\))?/g) ?? []),
      ])
      .catch([]),
    metadata: z.object({ category: z.string().trim() }).catch({ category: '' }),
  })
  .catch({ description: '', 'allowed-tools': [], metadata: { category: '' } });

/** The skills that an agent is given, by the names of their folders. */
export async function readSkills(dir: GitDir, controlSha: string): Promise<StoredSkill[]> {
  return (await readLibrary(dir, controlSha)).filter(({ isArchived }) => !isArchived);
}

/** All skills, the archived ones included. */
export async function readLibrary(dir: GitDir, controlSha: string): Promise<StoredSkill[]> {
  const entries = (await listFiles(dir, controlSha, [`${SKILLS}/`]))
    .filter(isOrdinaryFile)
    .map(({ id, name }) => ({ id, name: name.slice(SKILLS.length + 1) }));
  const wanted = entries.filter(({ name }) => SKILL_FOLDER.test(name) || name.endsWith(`/${LEDGER}`));
  const texts = await textsOf(dir, wanted);
  return wanted.flatMap(({ id, name: path }) => {
    const [, archive, name] = SKILL_FOLDER.exec(path) ?? [];
    if (!name) return [];
    const folder = path.slice(0, -MANIFEST.length);
    const manifest = texts.get(path) ?? '';
    return {
      ...aboutSkill(manifest),
      name,
      manifest,
      files: entries.flatMap((each) => (each.name.startsWith(folder) ? each.name.slice(folder.length) : [])),
      isArchived: archive !== undefined,
      version: id,
      ledger: entriesIn(texts.get(folder + LEDGER) ?? '', LedgerLine),
    };
  });
}

export function aboutSkill(manifest: string): Pick<StoredSkill, 'description' | 'allowedTools' | 'category'> {
  const about = FrontMatter.parse(splitManifest(manifest).frontMatter);
  const category = about.metadata.category || 'general';
  return { description: about.description, allowedTools: about['allowed-tools'], category };
}

/** `frontMatter` is undefined where there is none, or it is not YAML. */
export function splitManifest(manifest: string): { frontMatter: unknown; body: string } {
  const [head = '', yaml = ''] = (manifest.startsWith('---') && FRONT_MATTER.exec(manifest)) || [];
  return { frontMatter: yamlIn(yaml), body: manifest.slice(head.length) };
}

export function isOwn({ ledger }: StoredSkill): boolean {
  return ledger.length > 0;
}

export function folderOf({ name, isArchived }: Pick<StoredSkill, 'name' | 'isArchived'>): string {
  return `${isArchived ? ARCHIVE : SKILLS}/${name}`;
}

/** How often a skill has been restored from the archive. Its use is counted anew each time. */
export function lifeOf({ ledger, isArchived }: StoredSkill): number {
  return Math.max(0, ledger.filter(({ action }) => action === 'archive').length - Number(isArchived));
}
