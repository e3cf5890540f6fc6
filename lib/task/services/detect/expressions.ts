import { MAX_VALUE_CHARACTERS } from '../../../domain/policy/variables.ts';

/** Such as `matrix` and `env`. */
export type Contexts = Record<string, unknown>;

const EXPRESSION = /\$\{\{(.*?)\}\}/gs;

/** A workflow's text with its `${{ }}` filled in. Nothing if one of them is known only to GitHub, as a secret is. */
export function filledIn(text: string, contexts: Contexts): string | undefined {
  if (text.length > MAX_VALUE_CHARACTERS) return undefined;
  const values = Array.from(text.matchAll(EXPRESSION), ([, source = '']) => evaluate(source, contexts));
  if (values.includes(undefined)) return undefined;
  const filled = text.replace(EXPRESSION, () => String(values.shift()));
  return filled.length > MAX_VALUE_CHARACTERS ? undefined : filled;
}

/** Whether a step's `if` is known not to hold. */
export function isFalse(condition: string, contexts: Contexts): boolean {
  return evaluate(condition.replace(/^\s*\$\{\{|\}\}\s*$/g, ''), contexts) === false;
}

type Value = string | boolean | undefined;

/** Takes names, literals, `==`, `!=`, `&&` and `||`. Brackets and functions are unknown. */
function evaluate(source: string, contexts: Contexts): Value {
  if (source.includes('(')) return undefined;
  const all = (terms: string): Value =>
    terms
      .split('&&')
      .map((term) => compare(term, contexts))
      .reduce((left, right) => left && right);
  return source
    .split('||')
    .map(all)
    .reduce((left, right) => left || right);
}

function compare(term: string, contexts: Contexts): Value {
  const [left = '', sign, right = ''] = term.split(/([=!]=)/);
  const [one, other] = [operand(left.trim(), contexts), operand(right.trim(), contexts)];
  if (!sign) return one;
  if (one === undefined || other === undefined) return undefined;
  return (one.toLowerCase() === other.toLowerCase()) === (sign === '==');
}

function operand(word: string, contexts: Contexts): string | undefined {
  if (/^'.*'$/s.test(word)) return word.slice(1, -1).replaceAll("''", "'");
  if (/^([\d.]+|true|false)$/.test(word)) return word;
  const value = (word.match(/[^.[\]']+/g) ?? []).reduce<unknown>(
    (parent, key) => Object.getOwnPropertyDescriptor(Object(parent), key)?.value,
    contexts,
  );
  return typeof value === 'string' ? value : undefined;
}
