import { type ReactNode, useSyncExternalStore } from 'react';
import { splitAtHidden, withoutColours } from '../text/characters.ts';
import { exactTime, relativeTime } from '../text/format.ts';
import { isWebUrl } from '../text/urls.ts';
import { Icon } from './icon.tsx';

const TICK_MS = 20_000;

/** All text from people and agents goes through this. It names the characters that would hide or reorder text. */
export function Text({ children }: { children: string }): ReactNode {
  return splitAtHidden(children).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span key={index} className="hidden-character" title="An invisible or control character">
        {part}
      </span>
    ),
  );
}

/** An agent's Markdown. Only code spans are formatted, never links, images or headings. */
export function Prose({ children }: { children: string }): ReactNode {
  return (
    <p className="prose">
      {children.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) =>
        index % 2 === 0 ? (
          <Text key={index}>{part}</Text>
        ) : (
          <code key={index}>
            <Text>{part}</Text>
          </code>
        ),
      )}
    </p>
  );
}

/** Text whose lines and spaces matter. */
export function Block({ children }: { children: string }): ReactNode {
  return (
    <pre className="block">
      <Text>{children}</Text>
    </pre>
  );
}

export function Output({ children }: { children: string }): ReactNode {
  return <Block>{withoutColours(children).trimEnd() || '(no output)'}</Block>;
}

export function OutsideLink({ url, children }: { url: string; children: string }): ReactNode {
  if (!isWebUrl(url)) return <Text>{children}</Text>;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      <Text>{children}</Text>
      <Icon name="outside" />
    </a>
  );
}

export function Time({ at }: { at: string }): ReactNode {
  useSyncExternalStore(everyTick, () => Math.floor(Date.now() / TICK_MS));
  return (
    <time dateTime={at} title={exactTime(at)}>
      {relativeTime(at, Date.now())}
    </time>
  );
}

/** With a token, the actor is only what the token's holder said, so the token is always named too. */
export function Actor({ actor, token }: { actor: string; token: string | null }): ReactNode {
  return (
    <span className="actor">
      {actor !== `token:${token}` && (
        <bdi>
          <Text>{actor}</Text>
        </bdi>
      )}
      {token !== null && (
        <span className="chip" title="The token that made the call. A name beside it is the caller's word.">
          token <Text>{token}</Text>
        </span>
      )}
    </span>
  );
}

export function Unchecked(): ReactNode {
  return <span className="unchecked">Agent's words, unchecked</span>;
}

function everyTick(tell: () => void): () => void {
  const timer = setInterval(tell, TICK_MS);
  return () => clearInterval(timer);
}
