import { useQuery } from '@tanstack/react-query';
import { type ReactNode, type Ref, useEffect, useImperativeHandle } from 'react';
import { type ClientFrame, type Session, SessionWithOutput } from '../../api/schemas/sessions.ts';
import { path, read } from '../api/client.ts';
import { POLL_MS } from '../api/queries.ts';
import { withoutColours } from '../text/characters.ts';
import { Problem } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { type Screen, useSessionSocket } from './session-socket.ts';

export type SendFrame = (frame: ClientFrame) => void;

interface LiveProps {
  session: Session;
  /** Where the prompt finds this session's input. */
  ref: Ref<SendFrame>;
  onExit(id: string): void;
}

export function LiveSession({ session, ref, onExit }: LiveProps): ReactNode {
  const { screen, send } = useSessionSocket(session.websocket_path);
  useImperativeHandle(ref, () => send);
  useEffect(() => {
    if (screen.exit) onExit(session.session_id);
  }, [screen.exit, onExit, session.session_id]);
  return <Printout command={session.command} {...screen} />;
}

/** For those who may read a session, but not type into it. */
export function StoredSession({
  session: { sprite_id, session_id, command },
}: {
  session: Session;
}): ReactNode {
  const { data, error } = useQuery({
    queryKey: ['session', session_id],
    queryFn: () => read(SessionWithOutput, path`/api/sprites/${sprite_id}/sessions/${session_id}`),
    refetchInterval: ({ state }) => state.data?.status !== 'closed' && POLL_MS,
  });
  const exit = data?.status === 'closed' ? data : undefined;
  return (
    <>
      <Printout command={command} output={data?.output ?? []} isCut={false} exit={exit} />
      <Problem error={error} />
    </>
  );
}

function Printout({ command, output, isCut, exit, problem }: Screen & { command: string }): ReactNode {
  return (
    <div className="session">
      <p className="command">
        <Text>{command}</Text>
      </p>
      {isCut && <p className="muted">Earlier output is not shown.</p>}
      <pre>
        {output.map(({ stream, data }, index) => (
          <span key={index} className={stream}>
            <Text>{withoutColours(data)}</Text>
          </span>
        ))}
      </pre>
      {problem && (
        <p className="toned bad">
          <Text>{problem}</Text>
        </p>
      )}
      {exit && (
        <p className={exit.exit_code === 0 ? 'muted' : 'toned bad'}>
          <Text>{exit.error ?? `Exit code ${exit.exit_code}`}</Text>
        </p>
      )}
    </div>
  );
}
