import { directInput } from '../../domain/messages/input.ts';
import { outcomeTitle } from '../../domain/messages/outcome.ts';
import { cut, oneLine, paragraphs } from '../../domain/messages/text/markdown.ts';
import { type Episode, episodeFile, spoken, type Trace } from '../../domain/outcome/episode.ts';
import type { RunReport } from '../../domain/outcome/report.ts';
import { failureIn } from '../../domain/outcome/verification.ts';
import { isOwn } from '../../task/harness/skills.ts';
import type { Offer } from './offers.ts';
import type { Stock } from './put-forward.ts';

const REQUEST_BYTES = 4000;
/** Newest first, so that a long history does not crowd out the brief. */
const MOST_LISTED = 100;

export interface RunFacts {
  request: string;
  report: RunReport;
  trace: Trace;
  answers?: { question: string; answer: string }[];
}

/** A run, as a reflector reads it. All of it is redacted. */
export function episodeText({ request, report, trace, answers = [] }: RunFacts): string {
  const { verification, repairs } = report;
  // What shows a patch that was never approved must reach no archive and no pull request.
  const isWithheld = report.outcome.kind === 'held';
  const failure = isWithheld ? undefined : failureIn(verification);
  const observed = [
    `Outcome: ${outcomeTitle(report)}`,
    `Verification: ${verification?.status ?? 'not_verified'}`,
    `Repair rounds: ${repairs.rounds}`,
    ...(failure
      ? [
          `\`${failure.command}\` ${failure.failure}:\n${spoken('output', cut(failure.output, REQUEST_BYTES))}`,
        ]
      : []),
  ];
  return paragraphs(
    '## The request',
    spoken('request', cut(request, REQUEST_BYTES)),
    '## What the agent did',
    isWithheld ? 'Its patch was held, and never approved, so this is left out.' : trace.text,
    ...answers.map(({ question, answer }) => paragraphs(spoken('agent', question), spoken('person', answer))),
    '## What Lathe observed',
    observed.join('\n'),
  );
}

export interface Material {
  /** What the person who asked wants looked at, if anything. */
  focus: string;
  episodes: Episode[];
  own: Stock;
  shared?: Stock;
  mayProposeGlobal?: boolean;
}

/** The part of a reflector's or curator's brief that says what there is to read, and what exists. */
export function learningInput(material: Material): ReturnType<typeof directInput> {
  const { focus, episodes } = material;
  const title = episodes.length > 0 ? `Learn from ${episodes.length} episode(s)` : 'Consolidate the skills';
  const text = paragraphs(focus && paragraphs('## What to look at', focus), listings(material));
  return { ...directInput(focus, title), text };
}

function listings({ episodes, own, shared, mayProposeGlobal }: Material): string {
  const layers = shared ? [own, shared] : [own];
  const section = (title: string, lines: string[]): string | false =>
    lines.length > 0 &&
    paragraphs(
      `## ${title}`,
      lines
        .slice(0, MOST_LISTED)
        .map((line) => `- ${line}`)
        .join('\n'),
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
  const offered = (wanted: Offer['state']): string[] =>
    layers
      .flatMap(({ offers }) => offers.filter(({ state }) => state === wanted))
      // The brief is archived, and what is only on a local branch has not been shared.
      .flatMap(({ gists, pull }) =>
        gists.map(
          ({ action, name, description }) =>
            `${action} ${oneLine(name)}${pull ? `: ${oneLine(description)}` : ''}`,
        ),
      );
  return paragraphs(
    section(
      'Episodes',
      episodes.map((episode) => `${episode.id}, on ${episode.subject}: .lathe/${episodeFile(episode)}`),
    ),
    section('Live skills, each in .agents/skills/<name>/SKILL.md', skills(false)) ||
      'There is no live skill yet.',
    section('Archived skills', skills(true)),
    section('Open proposals', offered('open')),
    section('Declined proposals', offered('declined')),
    mayProposeGlobal &&
      "A skill that holds in all of this owner's repositories, and names none, may have `level: global`.",
  );
}
