import { type KeyboardEvent, type ReactNode, type Ref, useId, useState } from 'react';
import { splitAtHidden } from '../text/characters.ts';
import { Block } from '../ui/text.tsx';

interface PromptProps {
  ref: Ref<HTMLTextAreaElement>;
  isInput: boolean;
  isBusy: boolean;
  history: string[];
  /** If the text is refused, it stays in the prompt to be corrected or retried. */
  enter(text: string, onTaken: () => void): void;
}

/** A textarea, since an input would join pasted lines into one command. */
export function Prompt({ ref, isInput, isBusy, history, enter }: PromptProps): ReactNode {
  const [typed, setTyped] = useState('');
  const [stepsBack, setStepsBack] = useState(0);
  const hintId = useId();
  const text = history[history.length - stepsBack] ?? typed;
  const lineCount = text.replace(/\n$/, '').split('\n').length;
  function type(next: string): void {
    setTyped(next);
    setStepsBack(0);
  }
  function submit(): void {
    if (!isBusy) enter(text, () => type(''));
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.shiftKey || event.nativeEvent.isComposing) return;
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    // In several lines that are being edited, the arrows move the caret.
    const isRecall = step && !isInput && (stepsBack > 0 || lineCount === 1);
    if (event.key === 'Enter') submit();
    else if (isRecall) setStepsBack(Math.max(0, Math.min(history.length, stepsBack + step)));
    else return;
    event.preventDefault();
  }
  return (
    <form
      className="prompt"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <span aria-hidden="true">{isInput ? '>' : '$'}</span>
      <textarea
        ref={ref}
        aria-label={isInput ? 'Input for the running command' : 'Command'}
        aria-describedby={hintId}
        placeholder={isInput ? 'Input for the running command' : 'Type a command'}
        rows={text.split('\n').length}
        value={text}
        readOnly={isBusy}
        onChange={(event) => type(event.target.value)}
        onKeyDown={onKeyDown}
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
      />
      <button type="submit" aria-disabled={isBusy}>
        {isInput ? 'Send' : 'Run'}
      </button>
      <div id={hintId} className="preview muted" aria-live="polite">
        {lineCount > 1 && (
          <p>{`${lineCount} lines. Enter ${isInput ? 'sends them all' : 'runs them in order, even if one fails'}.`}</p>
        )}
        {splitAtHidden(text).length > 1 && <Block>{text}</Block>}
      </div>
    </form>
  );
}
