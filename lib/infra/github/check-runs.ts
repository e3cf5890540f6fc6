import type { RestEndpointMethodTypes } from '@octokit/rest';
import { z } from 'zod';
import type { Annotation, CheckClient, CheckRunContent } from './github.ts';
import { Identified } from './http/answers.ts';
import { parseAnswer, parseEach } from './http/errors.ts';
import type { Scope } from './scope.ts';

type CheckRunFields = Pick<
  RestEndpointMethodTypes['checks']['create']['parameters'],
  'conclusion' | 'output' | 'actions' | 'details_url'
> & { status: 'queued' | 'in_progress' | 'completed' };
type AnnotationFields = NonNullable<NonNullable<CheckRunFields['output']>['annotations']>[number];

const CheckRun = z.object({
  id: z.int(),
  external_id: z.string().nullable(),
  conclusion: z.string().nullish(),
});

export function checkRunClient({ call, repo, list, appId }: Scope): Omit<CheckClient, 'failedChecks'> {
  return {
    async ownCheckRuns({ name, headSha, externalId }) {
      const query = { ...list, ref: headSha, check_name: name, app_id: appId, filter: 'all' } as const;
      const runs = await call(({ rest, paginate }) =>
        paginate(rest.checks.listForRef, query, parseEach(CheckRun)),
      );
      const own = runs.filter((run) => run.external_id === externalId).sort((a, b) => b.id - a.id);
      return own.map(({ id, conclusion }) => ({ id, conclusion: conclusion ?? undefined }));
    },

    createCheckRun: ({ name, headSha, externalId }, content) =>
      call(async ({ rest }) => {
        const key = { name, head_sha: headSha, external_id: externalId };
        const answer = await rest.checks.create({ ...repo, ...key, ...checkRunFields(content) });
        return parseAnswer(Identified, answer).id;
      }),

    updateCheckRun: (check_run_id, content) =>
      call(async ({ rest }) => {
        await rest.checks.update({ ...repo, check_run_id, ...checkRunFields(content) });
      }),
  };
}

function checkRunFields(content: CheckRunContent): CheckRunFields {
  const { state, title, summary, text, annotations, buttons, detailsUrl } = content;
  const output = { title, summary, text, annotations: annotations?.map(annotationFields) };
  const shown = { output, actions: buttons, details_url: detailsUrl };
  return state === 'queued' || state === 'in_progress'
    ? { ...shown, status: state }
    : { ...shown, status: 'completed', conclusion: state };
}

function annotationFields({ path, startLine, endLine, level, title, message }: Annotation): AnnotationFields {
  return { path, start_line: startLine, end_line: endLine, annotation_level: level, title, message };
}
