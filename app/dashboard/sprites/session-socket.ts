import { useEffect, useRef, useState } from 'react';
import { type Chunk, type ClientFrame, ServerFrame } from '../../api/schemas/sessions.ts';

const RECONNECT_MS = 2000;
const REDRAW_MS = 50;
const KEPT_CHARACTERS = 200_000;

type Piece = Pick<Chunk, 'stream' | 'data'>;

interface Screen {
  output: Piece[];
  isCut: boolean;
  exit?: { exit_code: number | null; error: string | null };
  problem?: string;
}

const BLANK: Screen = { output: [], isCut: false };

/** Follows one session. Each connection starts with all output so far, so a lost one is simply made again. */
export function useSessionSocket(socketPath: string): { screen: Screen; send(frame: ClientFrame): void } {
  const [screen, setScreen] = useState(BLANK);
  const socket = useRef<WebSocket>(null);
  const unsent = useRef<string[]>([]);

  useEffect(() => {
    let latest = BLANK;
    let reconnect: number | undefined;
    const redraw = window.setInterval(() => setScreen(latest), REDRAW_MS);
    function connect(): void {
      const opened = new WebSocket(location.origin.replace(/^http/, 'ws') + socketPath);
      socket.current = opened;
      opened.onopen = () => {
        latest = BLANK;
        for (const frame of unsent.current.splice(0)) opened.send(frame);
      };
      opened.onmessage = ({ data }) => {
        latest = withFrame(latest, ServerFrame.parse(JSON.parse(data)));
      };
      opened.onclose = () => {
        if (latest.exit) {
          window.clearInterval(redraw);
          return setScreen(latest);
        }
        latest = { ...latest, problem: 'The connection was lost. Trying again…' };
        reconnect = window.setTimeout(connect, RECONNECT_MS);
      };
    }
    connect();
    return () => {
      window.clearInterval(redraw);
      window.clearTimeout(reconnect);
      if (socket.current) socket.current.onclose = null;
      socket.current?.close();
    };
  }, [socketPath]);

  function send(frame: ClientFrame): void {
    if (socket.current?.readyState === WebSocket.OPEN) socket.current.send(JSON.stringify(frame));
    else unsent.current.push(JSON.stringify(frame));
  }
  return { screen, send };
}

function withFrame(screen: Screen, frame: ServerFrame): Screen {
  if (frame.type === 'exit') return { ...screen, exit: frame };
  if (frame.type === 'error') return { ...screen, problem: frame.error };
  const output = [...screen.output];
  const before = output.at(-1)?.stream === frame.stream ? output.pop()?.data : '';
  output.push({ stream: frame.stream, data: before + frame.data });
  const kept = lastOf(output);
  return { ...screen, output: kept, isCut: screen.isCut || lengthOf(output) > KEPT_CHARACTERS };
}

function lengthOf(output: Piece[]): number {
  return output.reduce((sum, { data }) => sum + data.length, 0);
}

function lastOf(output: Piece[]): Piece[] {
  let excess = lengthOf(output) - KEPT_CHARACTERS;
  return output.flatMap(({ stream, data }) => {
    const rest = data.slice(Math.max(0, excess));
    excess -= data.length;
    return rest ? { stream, data: rest } : [];
  });
}
