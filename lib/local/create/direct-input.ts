import { referencesIn } from '../../domain/context/references.ts';
import { composeInput, directInput, directMaterial } from '../../domain/messages/input.ts';
import { Reader } from '../../infra/markdown-reader/reader.ts';
import { type DirectAsk, type Gathered, gatherDirect } from '../../requests/create/gather-input.ts';
import { isExpected, type LocalProject } from '../project.ts';
import { accessOf } from './freeze-github.ts';

/** A direct task needs no GitHub, so that is asked only if the instructions refer to something there. */
export async function inputOfDirect(
  project: LocalProject,
  ask: Omit<DirectAsk, 'repository'>,
): Promise<Gathered> {
  const { settings, redactor } = project;
  const { instructions, title } = ask;
  const { webUrl } = settings.github;
  const alone = (leftOut: string[]): Gathered => {
    const { text } = composeInput({ ...directMaterial(ask), files: [] });
    return { input: { ...directInput(instructions, title), text, leftOut }, images: {}, contextFiles: {} };
  };
  const references = referencesIn(instructions, { owner: '', name: '', htmlUrl: webUrl });
  if (references.length === 0 && !instructions.includes(`${webUrl}/user-attachments/`)) return alone([]);
  try {
    const { client, ref, repository } = await accessOf(project);
    const context = { github: { repository: () => client }, reader: new Reader(), redactor };
    return await gatherDirect(context, ref, { ...ask, repository });
  } catch (error) {
    if (!isExpected(error)) throw error;
    return alone([`what the request refers to on GitHub (${error.message.split(/\.(?:\s|$)/, 1)[0]})`]);
  }
}
