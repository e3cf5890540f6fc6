import { z } from 'zod';
import { CheckKind } from '../../domain/outcome/commands.ts';
import { pathPatternProblem } from '../../domain/policy/policy-names.ts';
import { refusing } from '../../domain/policy/policy-schema.ts';
import type { YamlFormat } from '../../domain/policy/policy-yaml.ts';
import { NODE_MANAGERS } from '../projects/ecosystems/node/managers.ts';

// An error here says what is wanted, and follows "must be". A custom one follows the value that it is about.

/** Every workflow goes into the prompt of a run that has no plan. */
export const MAX_FILE_BYTES: number = 8 * 1024;

const word = z.string('a name of up to 50 letters, digits, - and _').regex(/^[a-zA-Z0-9][\w-]{0,49}$/);
const sentence = z.string('some text').trim().min(1);
const scriptName = z.string('a script’s name').regex(/^\S+$/);
const patternProblem = (text: string): string | undefined => pathPatternProblem(text.replace(/^!/, ''));
const pattern = z.string('a gitignore pattern').min(1).check(refusing(patternProblem));
const patterns = z.array(pattern, 'a list of gitignore patterns');

const heading = {
  id: word,
  version: z.int('a whole number from 1 up').min(1),
  when: sentence,
};

/** All that is given must hold. */
const Condition = z.strictObject(
  {
    /** Some file matches. */
    has: patterns.optional(),
    /** No file matches. */
    lacks: patterns.optional(),
    script: scriptName.optional(),
    workspace_script: scriptName.optional(),
    manager: z.enum(NODE_MANAGERS, 'npm, pnpm, yarn or bun').optional(),
  },
  'conditions, such as { has: [/Makefile] }',
);
export type Condition = z.infer<typeof Condition>;

const Command = z.strictObject(
  {
    /** Commands of one name are alternatives. */
    name: word.optional(),
    run: z.string('a shell command').trim().min(1),
    kind: z.enum(CheckKind.options, 'build, test, types or lint').optional(),
    if: Condition.default({}),
    empty_when: z.array(z.string('some text').regex(/\S/), 'a list of texts').default([]),
  },
  'a command’s settings, such as run: make test',
);
export type Command = z.infer<typeof Command>;

const WorkflowFile = z.strictObject(
  { ...heading, steps: z.array(sentence, 'a list of one or more steps').min(1) },
  'id, version, when and steps',
);

const ProfileFile = z.strictObject(
  {
    ...heading,
    if: Condition.default({}),
    /** With this, the profile applies only to a patch that stays within these. */
    only_changed: patterns.optional(),
    commands: z.array(Command, 'a list of commands, or []'),
    evidence: z.array(sentence, 'a list of sentences').default([]),
    prerequisites: z
      .array(z.string('a program’s name').regex(/^\w[\w.+-]*$/), 'a list of programs')
      .default([]),
    /** Build artifacts, which are no part of a patch. */
    leftovers: patterns.default([]),
  },
  'id, version, when and commands',
);

/** `source` is its path on the control branch. */
export type Workflow = z.infer<typeof WorkflowFile> & { source: string };
export type Profile = z.infer<typeof ProfileFile> & { source: string };

export const WORKFLOW_FORMAT: YamlFormat<z.infer<typeof WorkflowFile>> = {
  schema: WorkflowFile,
  maxBytes: MAX_FILE_BYTES,
  prose: ['when', 'steps'],
};

export const PROFILE_FORMAT: YamlFormat<z.infer<typeof ProfileFile>> = {
  schema: ProfileFile,
  maxBytes: MAX_FILE_BYTES,
  prose: ['when', 'evidence'],
};
