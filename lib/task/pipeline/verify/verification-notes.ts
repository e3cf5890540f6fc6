import { code, fenced, list, paragraphs } from '../../../domain/messages/text/markdown.ts';
import type { Checks } from '../../checks/choose-checks.ts';

const FOR_CODE = [
  'The tests pass, and one covers the behaviour that you changed.',
  "The project's linter, formatter and compiler find nothing new.",
];
const FOR_DOCUMENTS =
  'In documents, each name, command and example that you wrote agrees with the code, and each link leads somewhere.';

/** What the agent is told of the checks before it starts. */
export function verificationNotes({ commands, projects, profiles, leftOut }: Checks): string {
  const where =
    new Set(projects.map(({ folder }) => folder)).size > 1 ? ', for each project that it can affect' : '';
  const evidence = [
    ...(projects.length > 0 ? FOR_CODE : []),
    FOR_DOCUMENTS,
    ...profiles.flatMap((profile) => profile.evidence),
  ];
  return paragraphs(
    '## Verification',
    commands.length > 0
      ? `Lathe runs these itself on the finished change${where}:\n\n${fenced(commands.map(({ run }) => run).join('\n'))}`
      : 'Lathe has found no checks to run in this project, so check the change as well as you can.',
    commands.some(({ kind }) => kind !== 'test') &&
      'A build, type check or linter that fails without your change too holds nothing. Add no new finding, and mend old ones only if the request covers them.',
    ...leftOut.map(({ run, needs }) => `Lathe cannot run ${code(run)}, which needs ${needs}.`),
    `Evidence to give:\n\n${list(evidence)}`,
  );
}
