import type { PullTemplate, Source, TaskPorts } from '../task.ts';
import { trunkFiles } from './conventions.ts';

/** In GitHub's order. */
const FOLDERS = ['.github/', '', 'docs/'];
const TEMPLATE = /^(\.github\/|docs\/|)pull_request_template(\/[^/]+?)?(?:\.(?:md|markdown|txt))?$/i;

/** The one that GitHub fills in, and then those of a folder to choose from. Without any, those of the owner. */
export async function readTemplates(
  { trunk }: Source,
  { mirror, ownersTemplates }: TaskPorts,
  isHidden: (path: string) => boolean,
): Promise<PullTemplate[]> {
  const files = await trunkFiles(mirror, trunk, (name) => TEMPLATE.test(name));
  if (files.length === 0) return (await ownersTemplates?.()) ?? [];
  const ranked = files
    .filter(({ name }) => !isHidden(name))
    .map((file) => {
      const [, folder = '', choice] = TEMPLATE.exec(file.name) ?? [];
      return { ...file, isChoice: Boolean(choice), rank: FOLDERS.indexOf(folder.toLowerCase()) };
    })
    .sort((a, b) => a.rank - b.rank);
  const usual = ranked.filter(({ isChoice }) => !isChoice).slice(0, 1);
  const templates: PullTemplate[] = [];
  for (const { name, text } of [...usual, ...ranked.filter(({ isChoice }) => isChoice)])
    templates.push({ name, text: await text() });
  return templates;
}
