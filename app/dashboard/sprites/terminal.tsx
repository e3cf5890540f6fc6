import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useRef, useState } from 'react';
import { Fleet, type Sprite } from '../../api/schemas/fleet.ts';
import { Session } from '../../api/schemas/sessions.ts';
import { call, list, path, read, send } from '../api/client.ts';
import { useHasRole } from '../api/login.ts';
import { useChange } from '../api/queries.ts';
import { Action } from '../ui/form.tsx';
import { Card } from '../ui/page.tsx';
import { Scroller } from '../ui/scroller.tsx';
import { Problem } from '../ui/states.tsx';
import { Text, Time } from '../ui/text.tsx';
import { Prompt } from './prompt.tsx';
import { type SendFrame, SessionView } from './session-view.tsx';

/** Each command is one session. While it runs, what is typed is its input. */
export function Terminal({ sprite }: { sprite: Sprite }): ReactNode {
  const isOperator = useHasRole('operator');
  const [shown, setShown] = useState<Session[]>([]);
  const [exited, setExited] = useState<string[]>([]);
  const prompt = useRef<HTMLTextAreaElement>(null);
  const input = useRef<SendFrame>(null);
  const url = path`/api/sprites/${sprite.id}`;
  const sessions = useQuery({
    queryKey: ['sessions', sprite.id],
    queryFn: () => list(Session, `${url}/sessions`),
  });
  const refusal = useRefusal(sprite);

  const [hasLoaded, setHasLoaded] = useState(false);
  // Only on load: a command that someone starts later must not take over a half-typed line.
  if (!hasLoaded && sessions.isFetchedAfterMount && sessions.data) {
    setHasLoaded(true);
    for (const session of sessions.data.data.toReversed()) if (session.status !== 'closed') show(session);
  }
  const running = shown.findLast(
    ({ session_id, status }) => isOperator && status !== 'closed' && !exited.includes(session_id),
  );

  function show(session: Session): void {
    setShown((before) =>
      before.some((one) => one.session_id === session.session_id) ? before : [...before, session],
    );
  }
  const exec = useChange(async (command: string) =>
    show(await send(Session, 'POST', `${url}/exec`, { command })),
  );
  const onExit = useCallback((id: string) => setExited((before) => [...before, id]), []);
  function enter(text: string, onTaken: () => void): void {
    if (running) {
      input.current?.({ type: 'stdin', data: text.endsWith('\n') ? text : `${text}\n` });
      onTaken();
    } else if (text.trim()) exec.mutate(text, { onSuccess: onTaken });
  }
  function endInput(): void {
    input.current?.({ type: 'eof' });
    prompt.current?.focus();
  }

  const earlier = sessions.data?.data.filter(
    ({ session_id }) => !shown.some((one) => one.session_id === session_id),
  );
  const controls = running && (
    <>
      <button type="button" className="quiet" onClick={endInput}>
        End input
      </button>
      <Action className="quiet" act={() => call('DELETE', url + path`/sessions/${running.session_id}`)}>
        Stop
      </Action>
    </>
  );
  return (
    <Card title="Terminal" aside={controls} isFlush>
      <div className="terminal">
        <Scroller label="Terminal output" className="screen">
          {shown.length === 0 && (
            <p className="muted">
              {refusal ?? "Each command runs by itself in this Sprite's sandbox, and is audited."}
            </p>
          )}
          {shown.map((session) => (
            <SessionView
              key={session.session_id}
              session={session}
              ref={session === running ? input : null}
              onExit={onExit}
            />
          ))}
        </Scroller>
        <Problem error={exec.error ?? sessions.error} />
        {(running || !refusal) && (
          <Prompt
            ref={prompt}
            isInput={Boolean(running)}
            isBusy={exec.isPending}
            history={shown.map(({ command }) => command)}
            enter={enter}
          />
        )}
      </div>
      {earlier && earlier.length > 0 && <History sessions={earlier} show={show} />}
    </Card>
  );
}

/** Why a command would be refused. */
function useRefusal({ worker }: Sprite): string | undefined {
  const isOperator = useHasRole('operator');
  const fleet = useQuery({ queryKey: ['fleet'], queryFn: () => read(Fleet, '/api/fleet') }).data;
  if (!isOperator) return 'Running a command needs the role operator.';
  const hasNoSandbox = fleet?.workers.some(({ id, sandbox }) => id === worker && sandbox === 'none');
  return hasNoSandbox ? 'Its worker has no sandbox, so it runs no commands.' : undefined;
}

function History({ sessions, show }: { sessions: Session[]; show(session: Session): void }): ReactNode {
  return (
    <details className="earlier">
      <summary>Earlier commands ({sessions.length})</summary>
      {sessions.map((session) => (
        <div key={session.session_id} className="row spread">
          <button type="button" className="quiet mono" onClick={() => show(session)}>
            <Text>{session.command}</Text>
          </button>
          {session.status === 'closed' ? <Time at={session.started_at} /> : 'Running'}
        </div>
      ))}
    </details>
  );
}
