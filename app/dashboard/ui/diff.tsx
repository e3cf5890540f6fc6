import { memo, type ReactNode, useMemo, useState } from 'react';
import type { RunDiff } from '../../api/schemas/runs.ts';
import { type FileDiff, linesPerFile, parseDiff } from '../text/diff.ts';
import { count } from '../text/format.ts';
import { Text } from './text.tsx';

/** Drawing more lines at once makes a page slow. Every file is named from the start. */
const FIRST_LINES = 1500;
const FIRST_LINES_TO_APPROVE = 25_000;
const MORE_LINES = 3000;

interface DiffProps {
  diff: string;
  /** The diff awaits approval, so every line is shown, up to what a browser can draw. */
  isForApproval?: boolean;
  /** For a diff that is cut, whose last file has more lines than are here. */
  trueCounts?: RunDiff['files'];
}

export function Diff({ diff, isForApproval, trueCounts }: DiffProps): ReactNode {
  const files = useMemo(() => parseDiff(diff), [diff]);
  const share = linesPerFile(files, isForApproval ? FIRST_LINES_TO_APPROVE : FIRST_LINES);
  return files.map((file, index) => {
    const isCut = trueCounts && index === files.length - 1;
    const counts = isCut ? trueCounts.find(({ path }) => path === file.name) : file;
    return <File key={index} file={file} counts={counts} share={share} />;
  });
}

function LineCounts({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="line-counts">
      <span className="good">+{added}</span> <span className="bad">−{removed}</span>
    </span>
  );
}

interface FileProps {
  file: FileDiff;
  counts: { added: number | null; removed: number | null } | undefined;
  share: number;
}

const File = memo(function File({ file, counts, share }: FileProps): ReactNode {
  const [more, setMore] = useState(0);
  const shown = share + more;
  const left = file.lines.length - shown;
  return (
    <details className="diff" open>
      <summary>
        <code>
          <Text>{file.name}</Text>
        </code>
        {counts && <LineCounts added={counts.added ?? 0} removed={counts.removed ?? 0} />}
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
        <button type="button" className="more" onClick={() => setMore(more + MORE_LINES)}>
          Show more: {count(left, 'line')} not shown
        </button>
      )}
    </details>
  );
});
