import type { ReactNode } from 'react';

const CIRCLE = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Z';

const PATHS = {
  overview: 'M4 20V11M10 20V4M16 20v-6M21 20H3',
  approvals: 'M3 13l3-8h12l3 8v6H3ZM3 13h5l1.5 3h5l1.5-3h5',
  questions: 'M4 4h16v13H10l-4 4v-4H4ZM10 8.5a2 2 0 1 1 2 2.3M12 13.7v.1',
  intents: 'M9 6h12M9 12h12M9 18h12M4 6h.5M4 12h.5M4 18h.5',
  runs: `${CIRCLE}M10 8.5v7l6-3.5Z`,
  skills: 'M12 6.5C10 5 7 4.5 3 5v13c4-.5 7 0 9 1.5 2-1.5 5-2 9-1.5V5c-4-.5-7 0-9 1.5ZM12 6.5v13',
  evals: 'M9 3h6M10 3v6l-5.5 10a1.3 1.3 0 0 0 1.2 2h12.6a1.3 1.3 0 0 0 1.2-2L14 9V3M7 15h10',
  sprites: 'M12 3l8 4.5v9L12 21l-8-4.5v-9ZM4 7.5l8 4.5 8-4.5M12 12v9',
  audit: 'M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6ZM9 12l2 2 4-4',
  warning: 'M12 4l9.5 16h-19ZM12 10v4M12 17v.1',
  info: `${CIRCLE}M12 11v5M12 8v.1`,
  check: 'M5 12.5l4.5 4.5L19 7.5',
  close: 'M6 6l12 12M18 6L6 18',
  outside: 'M8 16l8-8M9 8h7v7',
  back: 'M14 6l-6 6 6 6',
  terminal: 'M5 7l5 5-5 5M13 17h6',
  light:
    'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.4 1.4M19 19l-1.4-1.4M5 19l1.4-1.4M19 5l-1.4 1.4',
  dark: 'M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5Z',
  system: 'M3 5h18v11H3ZM9 20h6M12 16v4',
  leave: 'M10 4H5v16h5M15 8l4 4-4 4M19 12H9',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
