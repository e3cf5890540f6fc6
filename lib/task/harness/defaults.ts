import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { z } from 'zod';
import { file, type TreeEdit } from '../../infra/git/trees.ts';
import { packagePath } from '../../util/package.ts';
import { RELEASED_DEFAULTS } from './released.ts';

export const HARNESS = '.lathe/harness';
export const TASK_HARNESS: string = `${HARNESS}/task`;
export const WORKFLOWS: string = `${TASK_HARNESS}/workflow`;
export const PROFILES: string = `${TASK_HARNESS}/verification`;
export const SKILLS: string = `${TASK_HARNESS}/skills`;
export const ARCHIVE: string = `${SKILLS}/.archive`;
export const MANIFEST = 'SKILL.md';
export const LEDGER = '.ledger.jsonl';
/** Outside the harness, so that the harness agent cannot change it. */
export const DEFAULTS_RECORD = '.lathe/defaults.json';

export type Runtime = 'task' | 'harness';

export interface DefaultFile {
  /** On the control branch. */
  path: string;
  content: Buffer;
  id: string;
}

/** By path, the blob id of each default that a control branch has been offered. */
export type Offered = Record<string, string[]>;

export const DefaultsRecord = z.object({
  schema_version: z.literal(1),
  offered: z.record(z.string(), z.array(z.string())),
});

export async function defaultInstructions(runtime: Runtime): Promise<DefaultFile> {
  return shipped(`${HARNESS}/${runtime}/instructions.md`, `${runtime}/instructions.md`);
}

export async function defaultWorkflows(): Promise<DefaultFile[]> {
  const source = 'task/workflow';
  const names = (await readdir(packagePath('harness', source))).filter((name) => name.endsWith('.yaml'));
  return Promise.all(names.sort().map((name) => shipped(`${WORKFLOWS}/${name}`, `${source}/${name}`)));
}

export async function allDefaults(): Promise<DefaultFile[]> {
  const files = await Promise.all([
    shipped('README.md', 'README.md'),
    shipped('.lathe/config.json', 'config.json'),
    defaultInstructions('task'),
    defaultInstructions('harness'),
    defaultWorkflows(),
  ]);
  return files.flat();
}

/** What a new control branch starts with. */
export async function defaultControlFiles(): Promise<TreeEdit[]> {
  const defaults = await allDefaults();
  return [...defaults.map(({ path, content }) => file(path, content)), recordOf(defaults, {})];
}

/** The record once these defaults have been offered too. */
export function recordOf(defaults: DefaultFile[], earlier: Offered): TreeEdit {
  const added = defaults.map(({ path, id }) => [path, [...new Set([...(earlier[path] ?? []), id])]]);
  const record = { schema_version: 1, offered: { ...earlier, ...Object.fromEntries(added) } };
  return file(DEFAULTS_RECORD, `${JSON.stringify(record, null, 2)}\n`);
}

/** Whether a file is an unedited copy of its default, from this release or an earlier one. It acts as today's. */
export function isDefault(path: string, content: Buffer): boolean {
  const released = RELEASED_DEFAULTS[path.slice(HARNESS.length + 1)] ?? [];
  return idsOf(content).some((id) => released.includes(id));
}

/** The ids of the defaults that a file may be. An editor's byte order mark and line ends are no edit. */
export function idsOf(content: Buffer): string[] {
  return [content, Buffer.from(new TextDecoder().decode(content).replaceAll('\r\n', '\n'))].map(blobId);
}

/** As git computes it, without the cost of a process. */
export function blobId(content: Buffer): string {
  return createHash('sha1').update(`blob ${content.length}\0`).update(content).digest('hex');
}

async function shipped(path: string, source: string): Promise<DefaultFile> {
  const content = await readFile(packagePath('harness', source));
  return { path, content, id: blobId(content) };
}
