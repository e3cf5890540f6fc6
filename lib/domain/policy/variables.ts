export const MAX_VARIABLES = 100;
export const MAX_VALUE_CHARACTERS = 4096;

const NAME = /^[A-Za-z_]\w{0,127}$/;

/** A project's tests often want a made-up one. The agent, whose CLI would take it for its own, never gets it. */
export const MODEL_KEYS = ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY'];

const RESERVED: [names: RegExp, problem: string][] = [
  [
    /^((yarn_|npm_config_)?(https?|all|no)_?proxy|npm_config_proxy|node_use_env_proxy)$/i,
    'would change the proxy. List hosts in network.allow instead.',
  ],
  [
    /^((ANTHROPIC|CLAUDE|CODEX|LATHE)_|OPENAI_(BASE_URL|API_BASE)$)/,
    'is a setting of the agent or of Lathe, which only the operator can change.',
  ],
  [/^(PATH|HOME|TMPDIR|PWD)$/, 'is set by the sandbox. Set it in a command of setup or verify instead.'],
];

/** Why a repository may not set a variable. It follows the name. */
export function variableProblem(name: string): string | undefined {
  if (!NAME.test(name))
    return 'is not a variable’s name. Use up to 128 letters, digits and _, and no digit first.';
  return MODEL_KEYS.includes(name) ? undefined : RESERVED.find(([names]) => names.test(name))?.[1];
}

/** The same for a value. */
export function valueProblem(value: string): string | undefined {
  if (value.length > MAX_VALUE_CHARACTERS) return `is longer than ${MAX_VALUE_CHARACTERS} characters.`;
  if (value.includes('\0')) return 'has a NUL character, which no variable can hold.';
  return value.includes('${{')
    ? 'has an expression of GitHub Actions, which Lathe does not fill in. Write the value out, and never a secret.'
    : undefined;
}
