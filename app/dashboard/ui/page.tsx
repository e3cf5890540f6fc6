import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { spelledOut } from '../text/characters.ts';
import { Icon } from './icon.tsx';
import { Text } from './text.tsx';

interface PageProps {
  title: string;
  /** The list that this page is an item of. */
  parent?: { href: string; name: string };
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${spelledOut(title)} · Lathe`;
  }, [title]);
}

export function Page({ title, parent, lead, actions, children }: PageProps): ReactNode {
  useTitle(title);
  return (
    <>
      <header className="page-head">
        <div className="page-title">
          {parent && (
            <Link className="back" href={parent.href}>
              <Icon name="back" />
              {parent.name}
            </Link>
          )}
          <h1>
            <Text>{title}</Text>
          </h1>
          {lead && <div className="row muted">{lead}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </>
  );
}

interface CardProps {
  title: string;
  aside?: ReactNode;
  /** The content reaches the card's edges. */
  isFlush?: boolean;
  children: ReactNode;
}

export function Card({ title, aside, isFlush, children }: CardProps): ReactNode {
  return (
    <section className="card">
      <header className="card-head">
        <h2>{title}</h2>
        {aside && <div className="row muted">{aside}</div>}
      </header>
      {isFlush ? children : <div className="card-body">{children}</div>}
    </section>
  );
}

export function Columns({ side, children }: { side: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="columns">
      <div className="stack">{children}</div>
      <div className="stack">{side}</div>
    </div>
  );
}
