import { type KeyboardEvent, type ReactNode, type Ref, useState } from 'react';

interface PromptProps {
  ref: Ref<HTMLInputElement>;
  isInput: boolean;
  isBusy: boolean;
  history: string[];
  /** A line that is refused stays, to be mended or tried again. */
  enter(line: string, onTaken: () => void): void;
}

export function Prompt({ ref, isInput, isBusy, history, enter }: PromptProps): ReactNode {
  const [typed, setTyped] = useState('');
  const [stepsBack, setStepsBack] = useState(0);
  const line = history[history.length - stepsBack] ?? typed;
  function type(text: string): void {
    setTyped(text);
    setStepsBack(0);
  }
  function recall(event: KeyboardEvent): void {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step || isInput) return;
    event.preventDefault();
    setStepsBack(Math.max(0, Math.min(history.length, stepsBack + step)));
  }
  return (
    <form
      className="prompt"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBusy) enter(line, () => type(''));
      }}
    >
      <span aria-hidden="true">{isInput ? '>' : '$'}</span>
      <input
        ref={ref}
        aria-label={isInput ? 'Input for the running command' : 'Command'}
        placeholder={isInput ? 'Input for the running command' : 'Type a command'}
        value={line}
        readOnly={isBusy}
        onChange={(event) => type(event.target.value)}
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
