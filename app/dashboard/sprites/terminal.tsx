import { useQuery } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactNode, useCallback, useRef, useState } from 'react';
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
import { type SendFrame, SessionView } from './session-view.tsx';

/** Each command is one session. While it runs, a typed line is its input. */
export function Terminal({ sprite }: { sprite: Sprite }): ReactNode {
  const isOperator = useHasRole('operator');
  const [shown, setShown] = useState<Session[]>([]);
  const [running, setRunning] = useState<Session>();
  const input = useRef<SendFrame>(null);
  const url = path`/api/sprites/${sprite.id}`;
  const sessions = useQuery({
    queryKey: ['sessions', sprite.id],
    queryFn: () => list(Session, `${url}/sessions`),
  });
  const obstacle = useObstacle(sprite);

  function show(session: Session): void {
    setShown((before) => [...before, session]);
    if (isOperator && session.status !== 'closed') setRunning(session);
  }
  const exec = useChange(async (command: string) =>
    show(await send(Session, 'POST', `${url}/exec`, { command })),
  );
  const onExit = useCallback(
    (id: string) => setRunning((now) => (now?.session_id === id ? undefined : now)),
    [],
  );
  function enter(line: string): void {
    if (running) input.current?.({ type: 'stdin', data: `${line}\n` });
    else if (line.trim()) exec.mutate(line);
  }

  const earlier = sessions.data?.data.filter(
    ({ session_id }) => !shown.some((one) => one.session_id === session_id),
  );
  const controls = running && (
    <>
      <button type="button" className="quiet" onClick={() => input.current?.({ type: 'eof' })}>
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
              {obstacle ?? "Each command runs by itself in this Sprite's sandbox, and is audited."}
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
        {(running || !obstacle) && (
          <Prompt
            isInput={Boolean(running)}
            isBusy={exec.isPending}
            history={shown.map(({ command }) => command)}
            enter={enter}
          />
        )}
      </div>
      {earlier && earlier.length > 0 && <Earlier sessions={earlier} show={show} />}
    </Card>
  );
}

/** Why a command would be refused. */
function useObstacle({ worker }: Sprite): string | undefined {
  const isOperator = useHasRole('operator');
  const fleet = useQuery({ queryKey: ['fleet'], queryFn: () => read(Fleet, '/api/fleet') }).data;
  if (!isOperator) return 'Running a command needs the role operator.';
  const isBare = fleet?.workers.some(({ id, sandbox }) => id === worker && sandbox === 'none');
  return isBare ? 'Its worker has no sandbox, so it runs no commands.' : undefined;
}

interface PromptProps {
  isInput: boolean;
  isBusy: boolean;
  history: string[];
  enter(line: string): void;
}

function Prompt({ isInput, isBusy, history, enter }: PromptProps): ReactNode {
  const [line, setLine] = useState('');
  const [stepsBack, setStepsBack] = useState(0);
  function recall(event: KeyboardEvent): void {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step || isInput) return;
    event.preventDefault();
    const steps = Math.max(0, Math.min(history.length, stepsBack + step));
    setStepsBack(steps);
    setLine(history[history.length - steps] ?? '');
  }
  return (
    <form
      className="prompt"
      onSubmit={(event) => {
        event.preventDefault();
        if (isBusy) return;
        enter(line);
        setLine('');
        setStepsBack(0);
      }}
    >
      <span aria-hidden="true">{isInput ? '>' : '$'}</span>
      <input
        aria-label={isInput ? 'Input for the running command' : 'Command'}
        placeholder={isInput ? 'Input for the running command' : 'Type a command'}
        value={line}
        onChange={(event) => setLine(event.target.value)}
        onKeyDown={recall}
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
      />
      <button type="submit" aria-disabled={isBusy}>
        {isInput ? 'Send' : 'Run'}
      </button>
    </form>
  );
}

function Earlier({ sessions, show }: { sessions: Session[]; show(session: Session): void }): ReactNode {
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
