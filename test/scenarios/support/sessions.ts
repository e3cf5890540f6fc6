import { on, once } from 'node:events';
import { WebSocket } from 'ws';

export const pathOf = (session) => session.websocket_path.replace(/\/ws$/, '');

/** All that one stream gave, from a session's `output` or a socket's frames. */
export const textOf = (chunks, name) =>
  chunks
    .filter(({ stream }) => stream === name)
    .map(({ data }) => data)
    .join('');

/** Runs a command as a caller with only curl would, and gives the closed session. */
export async function execute(api, sprite, command, stdin = '') {
  const { data, error } = await api.post(`/api/sprites/${sprite}/exec`, { command, stdin });
  if (!data) throw new Error(error);
  const session = await api.until(pathOf(data), ({ status }) => status === 'closed');
  return { ...session, stdout: textOf(session.output, 'stdout'), stderr: textOf(session.output, 'stderr') };
}

/** Rejects, with the status in its message, if the upgrade is refused. */
export async function attach(api, session, headers = { authorization: `Bearer ${api.token}` }) {
  const socket = new WebSocket(api.origin.replace('http', 'ws') + session.websocket_path, { headers });
  const frames = [];
  socket.on('message', (frame) => frames.push(JSON.parse(frame)));
  const unread = on(socket, 'message');
  const closeCode = new Promise((resolve) => socket.on('close', resolve));
  await once(socket, 'open');
  return {
    frames,
    closeCode,
    send: (frame) => socket.send(typeof frame === 'string' ? frame : JSON.stringify(frame)),
    fallSilent: () => socket.on('error', () => {}).pause(),
    /** The next frame that passes the test. */
    async next(passes) {
      for (;;) {
        const frame = JSON.parse((await unread.next()).value[0]);
        if (passes(frame)) return frame;
        if (frame.type === 'exit') throw new Error(`The session ended first: ${JSON.stringify(frames)}`);
      }
    },
  };
}
