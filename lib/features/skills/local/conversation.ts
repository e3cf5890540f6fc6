import { readdir, readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { paragraphs } from '../../../domain/messages/text/markdown.ts';
import type { Clone } from '../../../local/clone/clone.ts';
import type { LocalProject } from '../../../local/project.ts';
import { readClaudeTranscript } from '../../../task/runners/claude/transcript.ts';
import { traceOf } from '../../../task/runners/trace.ts';
import { sha256 } from '../../../util/digest.ts';
import { ignoreMissing } from '../../../util/files.ts';
import { UserError } from '../../../util/user-error.ts';
import type { EpisodeText } from '../learning-input.ts';

const MAX_MB = 100;
const SESSION_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** How Lathe's own prompts begin, or what they point to. */
const LATHES_PROMPT = /^# (Task|Pull request #|Issue #).*^## This checkout$|@\.lathe\/brief\.md/ms;

/** A person's own conversation with Claude Code, by its file or its session's id. */
export async function readConversation(
  { clone, redactor }: LocalProject,
  typed: string,
): Promise<EpisodeText> {
  const path = SESSION_ID.test(typed) ? await sessionFile(clone, typed) : resolve(clone.cwd, typed);
  const found = await stat(path).catch(ignoreMissing);
  if (!found?.isFile())
    throw new UserError(
      `${typed} is not a file. Name a session of Claude Code's, by its id or its .jsonl file.`,
    );
  if (found.size > MAX_MB * 1024 * 1024) throw new UserError(`${typed} is larger than ${MAX_MB} MB.`);
  const { events, endedAt = new Date().toISOString() } = readClaudeTranscript(
    new TextDecoder().decode(await readFile(path)),
  );
  const opening = events.find((event) => event.kind === 'person');
  if (!opening)
    throw new UserError(
      `${typed} holds no conversation with Claude Code. It must be a session's .jsonl file, in UTF-8.`,
    );
  // It could be of a fork's code, or of a reflection.
  if (LATHES_PROMPT.test(opening.text))
    throw new UserError(
      `${typed} is one of Lathe's own runs. \`lathe learn\` alone reads those that it may.`,
    );
  const { text } = await traceOf(events, redactor);
  return {
    episode: { id: `conversation-${sha256(text).slice(0, 12)}`, subject: 'conversation', endedAt },
    text: paragraphs('## A conversation between a person and their own agent', text),
  };
}

async function sessionFile({ env }: Clone, id: string): Promise<string> {
  const projects = join(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude'), 'projects');
  for (const project of (await readdir(projects).catch(ignoreMissing)) ?? []) {
    const path = join(projects, project, `${id.toLowerCase()}.jsonl`);
    if (await stat(path).catch(() => undefined)) return path;
  }
  throw new UserError(`Claude Code has no session ${id} in ${projects}.`);
}
