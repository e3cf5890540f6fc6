import { describe, expect, test } from 'vitest';
import { api, nextPage, REPO, repository, SHA, withMockGitHub } from './mock-github.ts';

withMockGitHub();

describe('check runs', () => {
  const key = { name: 'Lathe / process', headSha: SHA, externalId: 'intent-1' };
  const output = { title: 'Title', summary: 'Summary' };

  test('those with the key are found across pages, newest first', async () => {
    const path = `${REPO}/commits/${SHA}/check-runs`;
    const page = (...check_runs) => ({ total_count: 4, check_runs });
    api()
      .get(path)
      .query({ check_name: key.name, app_id: 12, filter: 'all', per_page: 100 })
      .reply(
        200,
        page(
          { id: 9, external_id: null, status: 'queued' },
          { id: 4, external_id: 'intent-1', status: 'completed', conclusion: 'success' },
        ),
        nextPage(`${path}?page=2`),
      );
    api()
      .get(`${path}?page=2`)
      .reply(
        200,
        page(
          { id: 7, external_id: 'intent-1', status: 'in_progress' },
          { id: 8, external_id: 'intent-2', status: 'queued' },
        ),
      );
    expect(await repository().ownCheckRuns(key)).toEqual([{ id: 7 }, { id: 4, conclusion: 'success' }]);
  });

  test('the gate is created completed, with its buttons', async () => {
    const buttons = [{ identifier: 'approve', label: 'Approve', description: 'Run it' }];
    const sent = { name: key.name, head_sha: SHA, external_id: 'intent-1', output, actions: buttons };
    api()
      .post(`${REPO}/check-runs`, { ...sent, status: 'completed', conclusion: 'action_required' })
      .reply(201, { id: 4 });
    expect(await repository().createCheckRun(key, { state: 'action_required', ...output, buttons })).toBe(4);
  });

  test('a run in progress is sent no conclusion', async () => {
    const update = api()
      .patch(`${REPO}/check-runs/4`, {
        status: 'in_progress',
        output,
        actions: [],
        details_url: 'https://web/r',
      })
      .reply(200, { id: 4 });
    await repository().updateCheckRun(4, {
      state: 'in_progress',
      ...output,
      buttons: [],
      detailsUrl: 'https://web/r',
    });
    expect(update.isDone()).toBe(true);
  });

  test('annotations go with the output', async () => {
    const note = { path: 'a.ts', title: 'Title', message: 'Wrong' };
    const annotations = [{ ...note, start_line: 1, end_line: 2, annotation_level: 'warning' }];
    const sent = {
      status: 'completed',
      conclusion: 'success',
      output: { ...output, annotations },
      actions: [],
    };
    const update = api().patch(`${REPO}/check-runs/4`, sent).reply(200, { id: 4 });
    await repository().updateCheckRun(4, {
      state: 'success',
      ...output,
      buttons: [],
      annotations: [{ ...note, startLine: 1, endLine: 2, level: 'warning' }],
    });
    expect(update.isDone()).toBe(true);
  });
});
