import { memo, type ReactNode, useMemo, useState } from 'react';
import { type FileDiff, parseDiff } from '../text/diff.ts';
import { count } from '../text/format.ts';
import { Text } from './text.tsx';

/** Drawing more lines at once makes a page slow. Every file is named from the start. */
const FIRST_LINES = 1500;
const MORE_LINES = 3000;

export function Diff({ diff }: { diff: string }): ReactNode {
  const files = useMemo(() => parseDiff(diff), [diff]);
  const share = Math.ceil(FIRST_LINES / files.length);
  return files.map((file, index) => <File key={index} file={file} share={share} />);
}

export function LineCounts({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="line-counts">
      <span className="good">+{added}</span> <span className="bad">−{removed}</span>
    </span>
  );
}

const File = memo(function File({ file, share }: { file: FileDiff; share: number }): ReactNode {
  const [shown, setShown] = useState(share);
  const left = file.lines.length - shown;
  return (
    <details className="diff" open>
      <summary>
        <code>
          <Text>{file.name}</Text>
        </code>
        <LineCounts added={file.added} removed={file.removed} />
      </summary>
      {file.lines.slice(0, shown).map((line, index) => (
        <div key={index} className={`diff-line ${line.kind}`}>
          <span aria-hidden="true">{line.before}</span>
          <span aria-hidden="true">{line.after}</span>
          <code>
            <Text>{line.text}</Text>
          </code>
        </div>
      ))}
      {left > 0 && (
        <button type="button" className="more" onClick={() => setShown(shown + MORE_LINES)}>
          Show more: {count(left, 'line')} not shown
        </button>
      )}
    </details>
  );
});
