import pLimit from 'p-limit';
import { cut } from '../lib/messages/markdown.ts';
import type { TranscriptEvent } from '../lib/outcome/transcript.ts';
import type { Redactor } from '../lib/redact/redactor.ts';
import type { AgentEvent } from '../lib/runners/agent.ts';
import { inputText } from '../lib/runners/trace.ts';
import type { WorkerContext } from './context.ts';

const TEXT_BYTES = 8000;
const NAME_BYTES = 100;

/** Lets people follow a run. The archive has the whole transcript, so a fault here stops nothing. */
export function transcribe(
  { store, redactor, log }: WorkerContext,
  runId: string,
): (event: AgentEvent) => void {
  const inOrder = pLimit(1);
  async function keep(event: AgentEvent): Promise<void> {
    await store.transcript(runId).add(await fitToShow(event, redactor));
    await store.feed.add({ kind: 'run', id: runId });
  }
  return (event) => {
    inOrder(keep, event).catch((err: unknown) => log.warn({ err }, 'Could not keep an event of a run'));
  };
}

async function fitToShow(event: AgentEvent, redactor: Redactor): Promise<TranscriptEvent> {
  // Cut first, half a secret would not be found.
  const shown = async (text: string, bytes = TEXT_BYTES): Promise<string> =>
    cut(await redactor.redact(text), bytes);
  switch (event.kind) {
    case 'started':
      return { kind: 'started' };
    case 'message':
    case 'person':
      return { kind: 'message', text: await shown(event.text) };
    case 'tool-call': {
      const [call_id, tool] = [await shown(event.id, NAME_BYTES), await shown(event.tool, NAME_BYTES)];
      return { kind: 'tool_call', call_id, tool, text: await shown(inputText(event.input)) };
    }
    case 'tool-result':
      return {
        kind: 'tool_result',
        call_id: await shown(event.id, NAME_BYTES),
        is_error: event.isError,
        text: await shown(event.output),
      };
  }
}
