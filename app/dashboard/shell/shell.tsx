import { type ReactNode, useEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import type { Login } from '../../api/schemas/access.ts';
import { useLive } from '../api/live.ts';
import { logOut } from '../api/login.ts';
import { useOverview } from '../api/queries.ts';
import logo from '../logo.svg';
import { words } from '../text/format.ts';
import { Action } from '../ui/form.tsx';
import { Icon } from '../ui/icon.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { keepFocusIn } from './keep-focus.ts';
import { ThemeSwitch } from './theme-switch.tsx';

const SECTIONS = [
  'overview',
  'approvals',
  'questions',
  'intents',
  'runs',
  'skills',
  'evals',
  'sprites',
  'audit',
] as const;

export function Shell({ login, children }: { login: Login; children: ReactNode }): ReactNode {
  const connection = useLive();
  const [location] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(location);
  // As after a page load, the keyboard and a screen reader start at the top of the new page.
  useEffect(() => {
    if (shown.current === location) return;
    shown.current = location;
    main.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, [location]);
  useEffect(() => (main.current ? keepFocusIn(main.current) : undefined), []);

  return (
    <div className="shell">
      <header className="sidebar">
        <a className="skip" href="#main">
          Skip to content
        </a>
        <div className="brand">
          <img src={logo} alt="" />
          Lathe
          <span className={`liveness ${connection}`} role="status">
            {words(connection)}
          </span>
        </div>
        <Navigation current={location.split('/')[1] || 'overview'} />
        <ThemeSwitch />
        <div className="account">
          <div>
            <strong>
              <Text>{login.name}</Text>
            </strong>
            {words(login.role)}
          </div>
          <Action act={logOut}>
            <Icon name="leave" />
            <span className="for-readers">Log out</span>
          </Action>
        </div>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        {connection === 'reconnecting' && (
          <Notice tone="waiting" title="Lathe is out of reach">
            This page may be out of date. It catches up by itself once Lathe is back.
          </Notice>
        )}
        {children}
      </main>
    </div>
  );
}

function Navigation({ current }: { current: string }): ReactNode {
  const queue = useOverview().data?.queue;
  const waiting: Partial<Record<string, number>> = {
    approvals: queue?.awaiting_approval,
    questions: queue?.waiting_for_input,
  };
  return (
    <nav aria-label="Sections">
      {SECTIONS.map((section) => (
        <Link
          key={section}
          href={section === 'overview' ? '/' : `/${section}`}
          aria-current={section === current && 'page'}
        >
          <Icon name={section} />
          {words(section)}
          {Boolean(waiting[section]) && (
            <span className="count">
              {waiting[section]}
              <span className="for-readers"> waiting</span>
            </span>
          )}
        </Link>
      ))}
    </nav>
  );
}
