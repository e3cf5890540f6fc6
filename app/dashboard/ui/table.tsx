import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Text } from './text.tsx';

export interface Column<T> {
  name: string;
  cell(row: T): ReactNode;
  /** The main column takes the spare width, and on a phone a line of its own. */
  kind?: 'main' | 'number';
}

interface TableProps<T> {
  name: string;
  columns: Column<T>[];
  rows: T[];
  keyOf(row: T): string | number;
}

export function Table<T>({ name, columns, rows, keyOf }: TableProps<T>): ReactNode {
  return (
    <table className="table" aria-label={name}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column.name} scope="col" className={column.kind}>
              {column.name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map((column) => (
              <td key={column.name} className={column.kind} data-name={column.name}>
                {column.cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface HeadlineProps {
  href: string;
  title: string;
  children: ReactNode;
}

/** A main cell: a link to the row's page, and a note below it. */
export function Headline({ href, title, children }: HeadlineProps): ReactNode {
  return (
    <>
      <Link className="headline" href={href}>
        <Text>{title}</Text>
      </Link>
      <small>{typeof children === 'string' ? <Text>{children}</Text> : children}</small>
    </>
  );
}
