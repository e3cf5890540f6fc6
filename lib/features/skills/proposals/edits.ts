import type { LedgerLine } from '../../../domain/outcome/library.ts';
import type { GitDir } from '../../../infra/git/git.ts';
import { readFiles, resolve } from '../../../infra/git/objects.ts';
import { gitPath } from '../../../infra/git/paths.ts';
import { file, folder, type TreeEdit } from '../../../infra/git/trees.ts';
import { ARCHIVE, LEDGER, MANIFEST, SKILLS } from '../../../task/harness/defaults.ts';
import type { Change } from './change.ts';

/** What all the ledger lines of a set share. */
type Stamp = Pick<LedgerLine, 'at' | 'by' | 'sources' | 'until'>;

/** A change to the control branch, with its ledger lines. Nothing is deleted: a folder moves to the archive whole. */
export async function editsOf(dir: GitDir, tip: string, change: Change, stamp: Stamp): Promise<TreeEdit[]> {
  const { action, name, reason, evidence, manifest } = change;
  const absorbs = change.absorbs?.length ? change.absorbs : undefined;
  const line: LedgerLine = { lathe: 1, action, reason, evidence, run: change.run ?? undefined, ...stamp };

  async function ledgerWith(skill: string, added: LedgerLine): Promise<string> {
    const [earlier = ''] = await readFiles(dir, [`${tip}:${SKILLS}/${skill}/${LEDGER}`]);
    return `${`${earlier.toString().trimEnd()}\n${JSON.stringify(added)}`.trimStart()}\n`;
  }

  async function archiving(skill: string, absorbedInto?: string): Promise<TreeEdit[]> {
    let place = `${ARCHIVE}/${skill}`;
    for (let copy = 2; await resolve(dir, `${tip}:${place}`); copy++) place = `${ARCHIVE}/${skill}-${copy}`;
    return [
      folder(place, (await resolve(dir, `${tip}:${SKILLS}/${skill}`)) ?? ''),
      file(
        `${place}/${LEDGER}`,
        await ledgerWith(skill, { ...line, action: 'archive', absorbed_into: absorbedInto }),
      ),
      { path: gitPath(`${SKILLS}/${skill}`), remove: true },
    ];
  }

  if (manifest === undefined) return archiving(name);
  return [
    file(`${SKILLS}/${name}/${MANIFEST}`, manifest),
    file(`${SKILLS}/${name}/${LEDGER}`, await ledgerWith(name, { ...line, absorbs })),
    ...(await Promise.all((absorbs ?? []).map((skill) => archiving(skill, name)))).flat(),
  ];
}
