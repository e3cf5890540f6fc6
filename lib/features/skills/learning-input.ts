import { directInput } from '../../domain/messages/input.ts';
import { outcomeTitle } from '../../domain/messages/result/outcome.ts';
import { cut, oneLine, paragraphs } from '../../domain/messages/text/markdown.ts';
import { type Episode, episodeFile, spoken, type Trace } from '../../domain/outcome/episode.ts';
import type { RunReport } from '../../domain/outcome/report.ts';
import { failureIn } from '../../domain/outcome/verification.ts';
import { isOwn } from '../../task/harness/skills.ts';
import type { Submission } from './proposals/repository.ts';
import type { Snapshot } from './proposals/submit.ts';

const REQUEST_BYTES = 4000;
/** Newest first, so that a long history does not crowd out the brief. */
const MOST_LISTED = 100;

/** The slug of a reflection that is about no pull request or issue. */
export const LEARNING_SLUG = 'learning';

/** A run or a conversation, with the text that a reflector reads of it. */
export interface EpisodeText {
  episode: Episode;
  text: string;
}

interface RunFacts {
  input: { title: string; instructions: string };
  report: RunReport;
  trace: Trace;
  answers?: { question: string; answer: string }[];
}

/** A run, as a reflector reads it. All of it is redacted. */
export function episodeText({ input, report, trace, answers = [] }: RunFacts): string {
  const { verification, repairs } = report;
  // What shows a patch that was never approved must reach no archive and no pull request.
  const isWithheld = report.outcome.kind === 'held';
  const failure = isWithheld ? undefined : failureIn(verification);
  const observed = [
    `Outcome: ${outcomeTitle(report)}`,
    `Verification: ${verification?.status ?? 'not_verified'}`,
    `Repair rounds: ${repairs.rounds}`,
  ];
  if (failure) {
    const output = spoken('output', cut(failure.output, REQUEST_BYTES));
    observed.push(`\`${failure.command}\` ${failure.failure}:\n${output}`);
  }
  return paragraphs(
    '## The request',
    spoken('request', cut(paragraphs(input.title, input.instructions), REQUEST_BYTES)),
    '## What the agent did',
    isWithheld ? 'Its patch was held, and never approved, so this is left out.' : trace.text,
    ...answers.map(({ question, answer }) => paragraphs(spoken('agent', question), spoken('person', answer))),
    '## What Lathe observed',
    observed.join('\n'),
  );
}

interface Material {
  /** What the person who asked wants looked at, if anything. */
  focus: string;
  read: EpisodeText[];
  own: Snapshot;
  shared?: Snapshot;
  mayProposeGlobal?: boolean;
}

interface LearningInput {
  input: ReturnType<typeof directInput>;
  episodes: Episode[];
  contextFiles: Record<string, string>;
}

/** What a reflector or the curator is given: a brief that lists what there is, and a file for each episode. */
export function learningInput(material: Material): LearningInput {
  const { focus, read } = material;
  const title = read.length > 0 ? `Learn from ${read.length} episode(s)` : 'Consolidate the skills';
  const text = paragraphs(focus && paragraphs('## What to look at', focus), listings(material));
  return {
    input: { ...directInput(focus, title), text },
    episodes: read.map(({ episode }) => episode),
    contextFiles: Object.fromEntries(read.map(({ episode, text }) => [episodeFile(episode), text])),
  };
}

function section(title: string, lines: string[]): string | false {
  const items = lines.slice(0, MOST_LISTED).map((line) => `- ${line}`);
  return items.length > 0 && paragraphs(`## ${title}`, items.join('\n'));
}

function listings({ read, own, shared, mayProposeGlobal }: Material): string {
  const layers = shared ? [own, shared] : [own];
  const episodes = read.map(
    ({ episode }) => `${episode.id}, on ${episode.subject}: .lathe/${episodeFile(episode)}`,
  );
  const skills = (isArchived: boolean): string[] =>
    layers.flatMap(({ library }, index) =>
      library
        .filter((skill) => skill.isArchived === isArchived)
        .map(
          (skill) =>
            `${oneLine(skill.name)} (${isOwn(skill) ? "Lathe's" : "a person's"}${index > 0 ? ', global' : ''}): ${oneLine(skill.description)}`,
        ),
    );
  const submitted = (wanted: Submission['state']): string[] =>
    layers
      .flatMap(({ submissions }) => submissions.filter(({ state }) => state === wanted))
      // The brief is archived, and what is only on a local branch has not been shared.
      .flatMap(({ gists, pull }) =>
        gists.map(
          ({ action, name, description }) =>
            `${action} ${oneLine(name)}${pull ? `: ${oneLine(description)}` : ''}`,
        ),
      );
  return paragraphs(
    section('Episodes', episodes),
    section('Live skills, each in .lathe/skills/<name>/SKILL.md', skills(false)) ||
      'There is no live skill yet.',
    section('Archived skills', skills(true)),
    section('Open proposals', submitted('open')),
    section('Declined proposals', submitted('declined')),
    mayProposeGlobal &&
      "A skill that holds in all of this owner's repositories, and names none, may have `level: global`.",
  );
}
