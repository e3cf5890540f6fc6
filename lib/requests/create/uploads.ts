import { stripVTControlCharacters } from 'node:util';
import { normalise } from '../../domain/commands/markdown-ranges.ts';
import type { AttachedFile } from '../../domain/context/material.ts';
import type { InputPart } from '../../domain/intent/payload.ts';
import type { Redactor } from '../../util/redact/redactor.ts';
import type { Source } from './comment-filter.ts';
import type { Reading } from './linked-issues.ts';

const MAX_NOTES = 10;

interface Uploaded {
  /** By file name. */
  images: Record<string, Buffer>;
  imageParts: InputPart[];
  files: AttachedFile[];
}

/** What people attached to these texts. Those of the first texts come first. */
export async function uploadsOf(
  { client, commentFilter }: Reading,
  sources: Source[],
  redactor: Redactor,
): Promise<Uploaded> {
  const { images, files, skipped } = await client.uploads(sources);
  const whereIs = (from: number): string => sources[from]?.where ?? '';
  const notes = skipped.map(({ name, reason, from }) => `${name} in ${whereIs(from)}, which ${reason}`);
  commentFilter.leaveOut(
    ...[...new Set(notes.slice(0, MAX_NOTES))].map((note) => {
      const count = notes.slice(0, MAX_NOTES).filter((each) => each === note).length;
      return count > 1 ? `${note} (${count} times)` : note;
    }),
    notes.length > MAX_NOTES && `${notes.length - MAX_NOTES} more image(s) or file(s)`,
  );

  const uploaded: Uploaded = { images: {}, imageParts: [], files: [] };
  for (const [index, { extension, bytes, from }] of images.entries()) {
    const name = `${index + 1}.${extension}`;
    uploaded.images[name] = bytes;
    uploaded.imageParts.push({
      source: `an image in ${whereIs(from)}`,
      bytes: bytes.length,
      path: `images/${name}`,
    });
  }
  for (const { name, text, from } of files)
    uploaded.files.push({ name, where: whereIs(from), text: await redactor.redact(drawn(text)) });
  return uploaded;
}

/** Without what a screen does not draw. Line ends stay as they are, since they may be what an issue is about. */
function drawn(text: string): string {
  return stripVTControlCharacters(text).split('\r').map(normalise).join('\r');
}
