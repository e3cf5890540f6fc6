import { isFinished } from '../../../lib/domain/intent/states.ts';
import { ANSWER, latch, shell } from './conversation.ts';

export const nameOf = ({ owner, name }) => `${owner}/${name}`;
export const refusal = ({ status, code }) => `${status} ${code}`;
export const spriteOf = async (api, name) => (await api.get(`/api/sprites/${name}`)).data;
export const finished = (api, id) => api.until(`/api/intents/${id}`, ({ state }) => isFinished(state));

/** Resolves once the command has started. */
export async function startExec(api, sprite, command) {
  const { data, error } = await api.post(`/api/sprites/${sprite}/exec`, { command, stdin: '' });
  if (error) throw new Error(error);
  const path = `/api/sprites/${sprite}/sessions/${data.session_id}`;
  await api.until(path, ({ status }) => status !== 'connecting');
  return {
    path,
    intentId: data.intent_id,
    closed: () => api.until(path, ({ status }) => status === 'closed'),
  };
}

/** What the command printed. */
export async function execIn(api, sprite, command) {
  const { closed, intentId } = await startExec(api, sprite, command);
  const { output, error } = await closed();
  await finished(api, intentId);
  return error ?? output.map(({ data }) => data).join('');
}

/** Approves a task on a pull request. Its agent waits at the model until `release`. */
export async function startHeldRun(stage, pr, script = 'echo x > x') {
  const [arrival, leave] = [latch(), latch()];
  const request = await pr.ask(shell(script));
  const before = () => {
    arrival.open();
    return leave.opened;
  };
  stage.model.script([{ ...ANSWER, before }]);
  await request.press('approve');
  await arrival.opened;
  const [run] = (await stage.api.get(`/api/runs?intent_id=${request.id}`)).data;
  return { request, run, sprite: await spriteOf(stage.api, run.sprite_name), release: leave.open };
}

/** The JSON lines of a process's output. */
export function logOf(lathe) {
  return lathe
    .output()
    .split('\n')
    .filter((line) => line.startsWith('{') && line.endsWith('}'))
    .map((line) => JSON.parse(line));
}
