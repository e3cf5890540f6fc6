import { readdirSync } from 'node:fs';
import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../lib/util/package.ts';
import { expectAuditToHold } from '../scenarios/support/invariant.ts';
import { ownStage } from '../scenarios/support/stage.ts';
import { runLathe } from '../scenarios/support/tokens.ts';
import { lastingAnswers, libraryOf } from './answers.ts';

const STORED = packagePath('fixtures', 'stored');

describe.each(readdirSync(STORED))('what was stored as %s', (name) => {
  const at = (path) => join(STORED, name, path);
  const recorded = async () => JSON.parse(await readFile(at('answers.json'), 'utf8'));

  test.each([
    ['data folder', (stage) => cp(at('data'), stage.dataDir, { recursive: true })],
    ['backup', (stage) => runLathe(stage, ['restore', at('backup.jsonl.gz')], { reject: true })],
  ])('opens whole from its %s', async (_, putInPlace) => {
    const stage = await ownStage();
    await putInPlace(stage);
    await stage.serve();
    expect(await lastingAnswers(stage.api)).toMatchObject((await recorded()).store);
    const tokens = JSON.parse((await runLathe(stage, ['token', 'list', '--json'])).stdout);
    expect(tokens.filter(({ revoked_at }) => !revoked_at).map((token) => token.name)).toEqual(['kept']);
    await expectAuditToHold(stage);
  });

  test('has a control branch that is read, and takes another run on top', async () => {
    const stage = await ownStage();
    await stage.serve();
    const pr = await stage.pullRequest();
    const { repository } = pr;
    await repository.git('fetch', '--quiet', at('control-branch.bundle'), 'lathe:lathe');
    const before = await repository.head('lathe');

    const request = await pr.run('cp .claude/skills/load-seeds/SKILL.md x');
    expect(await pr.text('x')).toContain('name: load-seeds');
    expect((await request.archive()).summary.outcome.kind).toBe('pushed');
    const changed = await repository.git('diff', '--name-only', '--diff-filter=a', before, 'lathe');
    expect(changed.trim()).toBe('.lathe/runs/index.json');
    expect(await libraryOf(stage.api, repository)).toMatchObject((await recorded()).library);
  });
});
