import { z } from 'zod';
import { LedgerLine } from '../../domain/outcome/library.ts';
import type { Cause } from '../../domain/outcome/unread-instruction.ts';
import { yamlIn } from '../../domain/policy/yaml-bounds.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { isOrdinaryFile, listFiles } from '../../infra/git/listing.ts';
import { readBlobs } from '../../infra/git/objects.ts';
import { entriesIn } from '../../util/json.ts';
import { descriptionOf, readPage } from '../instructions/front-matter.ts';
import { type Decoded, decode, MAX_FILE_BYTES } from '../instructions/text.ts';
import { ARCHIVE, LEDGER, MANIFEST, SKILLS } from './defaults.ts';

const FRONT_MATTER = /^---[ \t]*\r?\n(.*?)^---[ \t]*\r?$/ms;
const SKILL_FOLDER = /^(\.archive\/)?([^./][^/]*)\/SKILL\.md$/i;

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
  /** What is wrong with its SKILL.md. `manifest` is empty unless most of it could be read. */
  problem?: Cause;
}

/** The agent is given a skill whatever its front matter says, so a mistake there does not hide it here. */
const FrontMatter = z.object({
  'allowed-tools': z
    .union([
      z.array(z.string()),
      z.string().transform((tools) => tools.match(/[^\s,(]+(\([^)]{0,200}\))?/g) ?? []),
    ])
    .catch([]),
  metadata: z.object({ category: z.string().trim() }).catch({ category: '' }),
});

/** The skills that an agent is given, by the names of their folders. */
export async function readSkills(dir: GitDir, controlSha: string): Promise<StoredSkill[]> {
  return (await readLibrary(dir, controlSha)).filter(({ isArchived }) => !isArchived);
}

/** All skills, the archived ones included. */
export async function readLibrary(dir: GitDir, controlSha: string): Promise<StoredSkill[]> {
  const entries = (await listFiles(dir, controlSha, [`${SKILLS}/`]))
    .filter(isOrdinaryFile)
    .map(({ id, name, size }) => ({ id, size, name: name.slice(SKILLS.length + 1) }));
  const manifests = entries.filter(({ name }) => SKILL_FOLDER.test(name));
  const ledgers = new Map(
    entries.flatMap(({ id, name }) => (name.endsWith(`/${LEDGER}`) ? [[name, id]] : [])),
  );
  const readable = manifests.flatMap(({ id, size }) => (size <= MAX_FILE_BYTES ? id : []));
  const contents = await readBlobs(dir, [...readable, ...ledgers.values()]);
  const skills = manifests.map(({ id, name: path }): StoredSkill => {
    const [, archive, name = ''] = SKILL_FOLDER.exec(path) ?? [];
    const folder = path.slice(0, -MANIFEST.length);
    const { text: manifest = '', problem } = manifestIn(contents.get(id));
    return {
      ...aboutSkill(manifest),
      ...{ name, manifest, problem },
      files: entries.flatMap((each) => (each.name.startsWith(folder) ? each.name.slice(folder.length) : [])),
      isArchived: archive !== undefined,
      version: id,
      ledger: entriesIn(new TextDecoder().decode(contents.get(ledgers.get(folder + LEDGER))), LedgerLine),
    };
  });
  // Beside a `skill.md`, the usual spelling counts, and git lists that first.
  return skills.filter((skill, i) => skills.findIndex((other) => folderOf(other) === folderOf(skill)) === i);
}

function manifestIn(content: Buffer | undefined): Decoded {
  const decoded: Decoded = content ? decode(content) : { problem: 'too-large' };
  return decoded.text?.trim() === '' ? { problem: 'empty' } : decoded;
}

export function aboutSkill(manifest: string): Pick<StoredSkill, 'description' | 'allowedTools' | 'category'> {
  const page = readPage(manifest);
  const about = FrontMatter.parse(page.fields);
  const category = about.metadata.category || 'general';
  return { description: descriptionOf(page), allowedTools: about['allowed-tools'], category };
}

/** Strictly, as Lathe's own skills must be written. `frontMatter` is undefined where there is none, or it is not YAML. */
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
