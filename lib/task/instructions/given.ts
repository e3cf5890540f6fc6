import { posix } from 'node:path';
import { paragraphs } from '../../domain/messages/text/markdown.ts';
import type { SandboxPaths } from '../../infra/sandbox/sandbox.ts';
import { type GivenInstructions, INSTRUCTIONS_FOLDER } from '../runners/given-instructions.ts';
import { withoutImports } from './imports.ts';
import { type Note, notesText } from './notes.ts';
import { type GivenSkill, manifestOf, manifestPath, skillList } from './skills.ts';

/** All that an agent is to know beside its request. It comes from the control branch and the base alone. */
export interface Instructions {
  harness: string;
  /** The project leaves free the places where a runner that finds its instructions looks for the harness. */
  isHarnessInPlace: boolean;
  notes: Note[];
  skills: GivenSkill[];
}

export function instructionsFor(
  { harness, notes, skills }: Instructions,
  paths: SandboxPaths,
): GivenInstructions {
  const folder = posix.join(paths.home, INSTRUCTIONS_FOLDER);
  const { text, files } = notesText(notes, folder);
  const manifests = skills.map((skill) => [manifestPath(skill), manifestOf(skill, paths.workspace)]);
  return {
    text: paragraphs(harness.trim(), text),
    skillList: skillList(skills, folder),
    files: { ...files, ...Object.fromEntries(manifests) },
  };
}

/** For the prompt of a runner that finds its instructions: the project's, and the harness if that has no place. */
export function instructionsInPrompt(instructions: Instructions, paths: SandboxPaths): string {
  const { text, skillList } = instructionsFor(
    {
      ...instructions,
      harness: instructions.isHarnessInPlace ? '' : instructions.harness,
      skills: instructions.skills.filter(({ isHarness }) => !isHarness),
    },
    paths,
  );
  return withoutImports(paragraphs(text, skillList));
}
