import { type ReactNode, type Ref, useEffect, useImperativeHandle } from 'react';
import type { ClientFrame, Session } from '../../api/schemas/sessions.ts';
import { withoutColours } from '../text/characters.ts';
import { Text } from '../ui/text.tsx';
import { useSessionSocket } from './session-socket.ts';

export type SendFrame = (frame: ClientFrame) => void;

interface SessionProps {
  session: Session;
  /** Where the prompt finds this session's input. */
  ref: Ref<SendFrame>;
  onExit(id: string): void;
}

export function SessionView({ session, ref, onExit }: SessionProps): ReactNode {
  const { session_id, command, websocket_path } = session;
  const { screen, send } = useSessionSocket(websocket_path);
  const { output, isCut, exit, problem } = screen;
  useImperativeHandle(ref, () => send);
  useEffect(() => {
    if (exit) onExit(session_id);
  }, [exit, onExit, session_id]);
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
