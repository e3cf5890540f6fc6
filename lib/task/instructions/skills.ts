import { posix } from 'node:path';
import { code, cut, fenced, paragraphs } from '../../domain/messages/text/markdown.ts';
import type { OfferedSkill } from '../harness/materialise.ts';
import { PLUGIN_NAME } from '../runners/given-instructions.ts';
import { descriptionOf, type Page, readPage, wordsOf, writePage } from './front-matter.ts';
import { folderInWorkspace } from './harness-files.ts';
import { withoutCommands, withoutImports } from './imports.ts';
import type { Document } from './project.ts';

/** The limit of the Agent Skills format. */
const DESCRIPTION_BYTES = 1024;
/** No hook, server, model or permission: those are Lathe's to set. */
const KEPT_FIELDS = {
  skill: ['argument-hint', 'arguments', 'context', 'agent'],
  subagent: ['tools', 'disallowedTools'],
};

/** A skill, a command or a subagent, as an agent is given it. */
export interface GivenSkill extends Page {
  kind: 'skill' | 'subagent';
  name: string;
  description: string;
  /** Where its other files are in the workspace, if it can have any. */
  folder?: string;
  isHarness: boolean;
}

/** Each text once, though many projects keep a copy for each CLI. Others that share a name get a number. */
export function projectSkills(documents: Document[]): GivenSkill[] {
  const byName = new Map<string, GivenSkill>();
  const seen = new Set<string>();
  for (const document of documents.toSorted((a, b) => a.scope.length - b.scope.length)) {
    const { kind: role, scope, path, text, imported } = document;
    if (role === 'notes' || role === 'rule') continue;
    const kind = role === 'subagent' ? role : 'skill';
    const page = readPage(text);
    const wanted = safeName(nameOf(document, page));
    const identity = JSON.stringify([kind, wanted, scope, text]);
    if (seen.has(identity) || !text.trim()) continue;
    seen.add(identity);
    let name = wanted;
    for (let n = 2; byName.has(`${kind} ${name}`); n++) name = `${wanted}-${n}`;
    const imports = imported.map(
      (each) => `## ${code(each.path)}, as on the base branch\n\n${fenced(each.text)}`,
    );
    byName.set(`${kind} ${name}`, {
      ...{ kind, name, fields: page.fields, body: paragraphs(page.body, ...imports) },
      description: describe(page, scope),
      folder: role === 'skill' ? posix.dirname(path) : undefined,
      isHarness: false,
    });
  }
  return [...byName.values()].map((skill) => {
    const subagent = byName.get(`subagent ${wordsOf(skill.fields.agent)}`);
    return subagent
      ? { ...skill, fields: { ...skill.fields, agent: `${PLUGIN_NAME}:${subagent.name}` } }
      : skill;
  });
}

/** As in Claude Code, since notes and other skills call it by that name. */
function nameOf({ kind, name }: Document, { fields }: Page): string {
  if (kind === 'command') return name;
  return (kind === 'subagent' && wordsOf(fields.name)) || posix.basename(name);
}

export function harnessSkill(skill: OfferedSkill): GivenSkill {
  const page = readPage(skill.manifest);
  const about = { name: skill.offeredAs, description: describe(page, ''), folder: folderInWorkspace(skill) };
  return { ...page, ...about, kind: 'skill', isHarness: true };
}

/** Its path among the files that an agent is given, which are laid out as a plugin of Claude Code's. */
export function manifestPath({ kind, name }: GivenSkill): string {
  return kind === 'skill' ? `skills/${name}/SKILL.md` : `agents/${name}.md`;
}

export function manifestOf(
  { kind, name, description, fields, body, folder }: GivenSkill,
  workspace: string,
): string {
  const home = folder && posix.join(workspace, folder);
  const text = withoutCommands(body).replaceAll(`\${CLAUDE_SKILL_DIR}`, () => home ?? workspace);
  const kept = Object.entries(fields).filter(([key]) => KEPT_FIELDS[kind].includes(key));
  return writePage({
    fields: { name, description, ...Object.fromEntries(kept) },
    body: paragraphs(
      home && `This skill's other files are in ${code(home)}. Its paths start there.`,
      withoutImports(text),
    ),
  });
}

/** For a runner that lists no skills by itself. */
export function skillList(skills: GivenSkill[], folder: string): string {
  const lines = skills
    .filter(({ kind }) => kind === 'skill')
    .map((skill) => `- ${skill.name}: ${skill.description} (file: ${folder}/${manifestPath(skill)})`);
  const intro =
    '## Skills\n\nRead the file of each that fits the request, and follow it.\n\n### Available skills';
  return lines.length > 0 ? paragraphs(intro, lines.join('\n')) : '';
}

function describe(page: Page, scope: string): string {
  const { when_to_use: when, paths, 'disable-model-invocation': isManual } = page.fields;
  const sentences = [
    // Nobody is there to type its command.
    String(isManual) === 'true' && 'Only if the request asks for it.',
    scope && `For files in ${scope}.`,
    wordsOf(paths) && `For files that match ${wordsOf(paths)}.`,
    descriptionOf(page),
    wordsOf(when),
  ];
  return cut(sentences.filter(Boolean).join(' ').replace(/\s+/g, ' '), DESCRIPTION_BYTES);
}

function safeName(name: string): string {
  return cut(name.replace(/[^\p{L}\p{N}_.-]+/gu, '-').replace(/^\.+/, '-'), 100, '');
}
