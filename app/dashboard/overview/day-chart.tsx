import { type ReactNode, useState } from 'react';
import type { Overview } from '../../api/schemas/overview.ts';
import { dayName } from '../text/format.ts';
import { Card } from '../ui/page.tsx';
import { type Column, Table } from '../ui/table.tsx';

type Day = Overview['days'][number];

interface DayChartProps {
  title: string;
  days: Day[];
  series: { key: Exclude<keyof Day, 'day'>; name: string; tone: string }[];
  format(amount: number): string;
  /** Keeps the scale readable when there is little to show. */
  leastTop: number;
}

/** Stacked columns, or the same numbers as a table. */
export function DayChart(props: DayChartProps): ReactNode {
  const { title, days, series, format } = props;
  const [isTable, setIsTable] = useState(false);
  const columns: Column<Day>[] = [
    { name: 'Day (UTC)', kind: 'main', cell: ({ day }) => dayName(day) },
    ...series.map(
      ({ key, name }): Column<Day> => ({ name, kind: 'number', cell: (day) => format(day[key]) }),
    ),
  ];
  return (
    <Card
      title={title}
      isFlush={isTable}
      aside={
        <button type="button" className="quiet" onClick={() => setIsTable(!isTable)}>
          {isTable ? 'Show chart' : 'Show table'}
        </button>
      }
    >
      {isTable ? (
        <Table name={title} columns={columns} rows={days} keyOf={({ day }) => day} />
      ) : (
        <Plot {...props} />
      )}
    </Card>
  );
}

function Plot({ title, days, series, format, leastTop }: DayChartProps): ReactNode {
  const highest = Math.max(...days.map((day) => sum(series.map(({ key }) => day[key]))));
  const top = roundUp(Math.max(leastTop, highest));
  const describe = (some: Day[]): string =>
    series.map(({ key, name }) => `${name} ${format(sum(some.map((day) => day[key])))}`).join(', ');
  const named = days.filter((_, index) => [0, days.length - 1].includes(index));
  return (
    <div className="plot" role="img" aria-label={`${title}. Over ${days.length} days: ${describe(days)}`}>
      <div className="plot-scale">
        {[top, top / 2, 0].map((mark) => (
          <span key={mark}>{format(mark)}</span>
        ))}
      </div>
      <div className="plot-days">
        {highest === 0 && <p>Nothing in this period</p>}
        {days.map((day) => (
          <div key={day.day} title={`${dayName(day.day)}: ${describe([day])}`}>
            {series
              .filter(({ key }) => day[key] > 0)
              .map(({ key, tone }) => (
                <span key={key} className={tone} style={{ height: `${(100 * day[key]) / top}%` }} />
              ))}
          </div>
        ))}
      </div>
      <div className="plot-foot">
        {named.map(({ day }) => (
          <span key={day}>{dayName(day)}</span>
        ))}
        <span className="legend">
          {series.map(({ name, tone }) => (
            <span key={name} className={tone}>
              {name}
            </span>
          ))}
        </span>
      </div>
    </div>
  );
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

/** Rounds up to a number whose half is round too, for the axis. */
function roundUp(amount: number): number {
  const step = 2 * 10 ** Math.floor(Math.log10(amount / 2));
  return Number((Math.ceil(amount / step) * step).toPrecision(6));
}
