import { jsonLines } from '../../../util/json.ts';
import type { Launch, LaunchFacts, Runner } from '../runner.ts';
import { CodexClient } from './client.ts';
import { INITIALIZE } from './protocol.ts';

const CONFIG = `model_provider = "lathe"
check_for_update_on_startup = false
web_search = "disabled"
# A login shell would reset the sandbox's PATH.
allow_login_shell = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
hooks = false
image_generation = false
omit_skill_descriptions = false
plugins = false
skill_mcp_dependency_install = false
unbounded_connection_retries = false

[model_providers.lathe]
name = "lathe"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`;

/** Codex takes its URL from its config file alone, and the URL is known only once the sandbox is up. */
const WRITE_CONFIG = `{ cat "$CODEX_HOME/base.toml" && printf 'base_url = "%s"\\n' "$OPENAI_BASE_URL"; } >"$CODEX_HOME/config.toml" && exec "$@"`;

export const codex: Runner = {
  cli: { name: 'codex', npmPackage: '@openai/codex' },
  // The name must hold a time, but any will do.
  sessions: {
    folder: '.codex/sessions',
    fileOf: (id) => `2000/01/01/rollout-2000-01-01T00-00-00-${id}.jsonl`,
  },
  outputFile: 'stdout.jsonl',
  launch,
  createReader: (facts) =>
    new CodexClient({ ...facts, model: facts.model ?? facts.variables.LATHE_CODEX_MODEL }),
};

function launch({ program, home, usesOwnLogin }: LaunchFacts): Launch {
  const argv = [program, 'app-server'];
  const stdin = jsonLines([INITIALIZE]);
  if (usesOwnLogin) return { argv, env: {}, stdin };
  return {
    argv: ['sh', '-c', WRITE_CONFIG, 'sh', ...argv],
    env: { CODEX_HOME: `${home}/.codex` },
    stdin,
    files: { '.codex/base.toml': CONFIG },
  };
}
