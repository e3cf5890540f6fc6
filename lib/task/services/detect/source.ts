import { z } from 'zod';
import { yamlIn } from '../../../domain/policy/yaml-bounds.ts';

/** Of each kind. Parsing one can take a tenth of a second. */
export const MAX_FILES = 20;

/** What the files of one kind hold. */
export interface Findings {
  /** The likeliest to serve the tests come first. */
  sources: Source[];
  /** The files that are not valid, or past a limit. */
  unread: string[];
}

/** A CI job or a compose file, with its expressions filled in. */
export interface Source {
  kind: 'workflow' | 'compose';
  file: string;
  containers: Container[];
  /** What the project's own code is given there. */
  env: Record<string, string>;
  /** Otherwise the tests may do without it. */
  isForTests: boolean;
}

export interface Container {
  /** The first is its label. */
  hostNames: string[];
  image: string;
  env: Record<string, string>;
  /** Such as `5433:5432`. */
  ports: string[];
  command: string[];
  /** Such as `db/init.sql:/docker-entrypoint-initdb.d/init.sql`, from the repository's root. */
  volumes: string[];
}

/** Every value stays text, so that a version 8.0 or a password 0123 is what was typed. */
export function readYaml<T>(schema: z.ZodType<T>, text: string): T | undefined {
  return schema.safeParse(yamlIn(text, { schema: 'failsafe', merge: true })).data;
}

export const Text = z.string().catch('');
export const Texts = z.array(Text).catch([]);
export const TextByName = z.record(z.string(), Text).catch({});

/** The words of a shell line, without their quotes. */
export function wordsIn(line: string): string[] {
  const words = line.replaceAll('\\\n', ' ').match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** Of words such as `NAME=value`. One with no value is empty. */
export function pairsIn(words: string[]): Record<string, string> {
  return Object.fromEntries(
    words.map((word) => word.split(/=(.*)/s)).map(([name, value = '']) => [name, value]),
  );
}
