import lint from '@commitlint/lint';
import load from '@commitlint/load';

const { rules, parserPreset } = await load({ extends: ['@commitlint/config-conventional'] });

/** The rules of the conventional config that a message breaks. `strict` counts warnings too. */
export async function lintErrors(message, { strict = false } = {}) {
  const { errors, warnings } = await lint(message, rules, { parserOpts: parserPreset.parserOpts });
  return [...errors, ...(strict ? warnings : [])].map(({ name }) => name);
}
