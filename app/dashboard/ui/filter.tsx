import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { labelOf } from './badge.tsx';

/** Filters live in the address, so that a view can be linked to. */
export function useFilters(): Record<string, string> {
  return Object.fromEntries(useSearchParams()[0]);
}

export function Filter({
  name,
  label,
  options,
}: {
  name: string;
  label: string;
  options: readonly string[];
}): ReactNode {
  const [params, setParams] = useSearchParams();
  function choose(value: string): void {
    const next = new URLSearchParams(params);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true });
  }
  return (
    <select
      aria-label={label}
      value={params.get(name) ?? ''}
      onChange={(event) => choose(event.target.value)}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {options.map((option) => (
        <option key={option} value={option}>
          {labelOf(option)}
        </option>
      ))}
    </select>
  );
}
