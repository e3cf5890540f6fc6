import { type ReactNode, useLayoutEffect, useRef } from 'react';

const NEAR_END_PX = 40;

/** A log that keeps its end in view as it grows, unless the reader has scrolled up. */
export function Scroller({
  label,
  className,
  children,
}: {
  label: string;
  className: string;
  children: ReactNode;
}): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    const log = element.current;
    if (!log) return undefined;
    const follow = (): void => {
      if (isAtEnd.current) log.scrollTo({ top: log.scrollHeight });
    };
    const growth = new MutationObserver(follow);
    growth.observe(log, { childList: true, characterData: true, subtree: true });
    follow();
    return () => growth.disconnect();
  }, []);
  return (
    <div
      ref={element}
      className={`scroller ${className}`}
      role="log"
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
      }}
    >
      {children}
    </div>
  );
}
