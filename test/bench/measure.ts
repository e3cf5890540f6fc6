import { cpus } from 'node:os';
import { afterAll } from 'vitest';

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function msOf(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Of the whole machine, since it started. */
export const busyCoreMs = () =>
  cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

export async function inTurn(times, measure) {
  const values = [];
  while (values.length < times) values.push(await measure(values.length));
  return values;
}

const shown = (value) => Number(value.toPrecision(3));

/** Gathers figures, and prints them at the end. A missed target fails nothing. */
export function openTable() {
  const rows = [];
  afterAll(() => console.table(rows));
  function add(what, unit, measured, { baseline = undefined, atMost = undefined, atLeast = undefined } = {}) {
    const judged = baseline ? measured / baseline : measured;
    const bound = atMost ?? atLeast;
    rows.push({
      what: `${what} (${unit})`,
      Lathe: shown(measured),
      ...(baseline && { baseline: shown(baseline), ratio: shown(judged) }),
      ...(bound && {
        target: `${atMost ? '≤' : '≥'} ${bound}${baseline ? '×' : ''}`,
        holds: atMost ? judged <= bound : judged >= bound,
      }),
    });
  }
  return add;
}
