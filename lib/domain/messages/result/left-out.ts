import type { Download, DroppedEdit, RunReport } from '../../outcome/report.ts';
import { shellWord } from '../text/format.ts';
import { bullets, code, paragraphs, pathText } from '../text/markdown.ts';

const DROPPED_BECAUSE: Record<DroppedEdit['because'], string> = {
  filtered: 'a filtered path',
  lfs: 'a Git LFS pointer with conflict markers',
  'in-submodule': 'inside a submodule',
  'in-submodule-too-large': 'inside a submodule, and too large to keep',
  'submodule-commit': 'not moved, since no other clone has the commit that the agent made in it',
  encrypted: 'its git filter may encrypt it, and Lathe runs no filter',
  'too-large': 'too large to keep',
  ignored: 'git ignores it',
  'ignored-too-large': 'git ignores it, and it is too large to keep',
  'in-packages': 'in a folder of installed packages, which git ignores',
  'differs-on-branch': 'the agent had another version than the branch, and the two conflict',
  'moved-out': 'not deleted, since it was moved to a path that is left out',
};

/** `git apply` stages a file as it is. Adding it again has git-lfs make the pointer. */
const THROUGH_LFS =
  'git diff --cached --name-only -z --diff-filter=d | xargs -0 git --literal-pathspecs add --renormalize --';

export const DOWNLOADS: Record<Download, string> = {
  'patch.diff': 'the whole patch',
  'left-out.tar': 'the files that were left out',
  'records.tar': 'the transcripts and other records, whole',
};

/** Where a run is on the dashboard, if the operator has said where that is. */
export interface RunPlace {
  runId: string;
  publicUrl?: string;
}

export function downloadPath(runId: string, name: Download): string {
  return `/api/runs/${runId}/downloads/${name}`;
}

export function droppedText(dropped: RunReport['dropped']): string | undefined {
  const list = bullets(
    dropped,
    (edit) => `${pathText(edit.path)}${countOf(edit)}: ${DROPPED_BECAUSE[edit.because]}`,
  );
  return dropped.total > 0 ? `**Edits left out**\n\n${list}` : undefined;
}

/** As plain text. */
export function leftOutNotes({ dropped, archival }: RunReport): string[] {
  const lacking = archival.kind === 'archived' ? archival.patchLacks : undefined;
  const more = ({ first, total }: { first: unknown[]; total: number }): string[] =>
    total > first.length ? [`So were ${total - first.length} more.`] : [];
  return [
    ...dropped.first.map(
      (edit) => `The edit of ${edit.path}${countOf(edit)} was left out: ${DROPPED_BECAUSE[edit.because]}.`,
    ),
    ...more(dropped),
    ...(lacking?.first.map((path) => `${path} was left out of the archived patch: too large.`) ?? []),
    ...(lacking ? more(lacking) : []),
  ];
}

/** What the archive lacks, and how to get what is on no branch. */
export function keptText({ archival }: RunReport, { runId, publicUrl }: RunPlace): string {
  const { downloads = [] } = archival;
  const lacking = archival.kind === 'archived' && archival.patchLacks;
  const lines = downloads.map((name) => `- ${code(downloadPath(runId, name))}: ${DOWNLOADS[name]}`);
  const page = publicUrl ? `[its page](${publicUrl}/runs/${runId})` : "its page on Lathe's dashboard";
  return paragraphs(
    lacking && `**Too large for the archive, and so not in its patch**\n\n${bullets(lacking, pathText)}`,
    lines.length > 0 && `These stay with the run for 7 days. Download them from ${page}, or from the API:`,
    lines.join('\n'),
  );
}

/**
 * Applies a patch that is archived and not on the branch. A merge's patch goes on top of git's own merge,
 * markers and all. `fetch` gives the command that gets what is needed, with the branches beside the archive's.
 */
export function applyingCommand(
  { outcome, archival, files, verification }: RunReport,
  fetch: (branches: string[]) => string | false,
): string | undefined {
  if (['pushed', 'already-applied', 'up-to-date', 'needs-input'].includes(outcome.kind)) return undefined;
  if (archival.kind !== 'archived' || !archival.hasPatch) return undefined;
  // A merge that the agent did not get to work on has only git's conflict markers to offer.
  if (files.total === 0 && outcome.kind !== 'handed-over' && !verification) return undefined;
  const { commit, path, patchFollows: base } = archival;
  const merge = `git -c merge.conflictStyle=merge merge --no-commit --no-ff ${base?.commit}`;
  return [
    fetch(base ? [shellWord(base.branch)] : []),
    base && `{ ${merge} || { git rev-parse -q --verify MERGE_HEAD && git add -u; }; }`,
    files.total > 0 && `git cat-file blob ${commit}:${path}/patches/export.diff | git apply --3way`,
    archival.patchHasLfs && THROUGH_LFS,
  ]
    .filter(Boolean)
    .join(' && ');
}

function countOf({ files }: DroppedEdit): string {
  return files ? ` (${files} files)` : '';
}
