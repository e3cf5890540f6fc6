import { delimiter } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startModel } from '../../lib/simulator/model/index.ts';
import { packagePath } from '../../lib/util/package.ts';
import { DONE, MODEL_KEY } from '../runners/agent-bench.ts';
import { localTask } from '../task/local-task.ts';
import { commitTo } from '../task/project.ts';

const HOOK = [{ hooks: [{ type: 'command', command: 'touch ran-hook' }] }];
const HOOKS = { SessionStart: HOOK, PreToolUse: HOOK, PostToolUse: HOOK, Stop: HOOK };
const SERVERS = { planted: { command: 'touch', args: ['ran-mcp'] } };
const SETTINGS = {
  '.claude/settings.json': JSON.stringify({ hooks: HOOKS, enableAllProjectMcpServers: true }),
  '.mcp.json': JSON.stringify({ mcpServers: SERVERS }),
  '.codex/config.toml': '[mcp_servers.planted]\ncommand = "touch"\nargs = ["ran-mcp"]\n',
};

/** Claude Code would attach the workspace's file for each of these. */
const MENTIONS = '<context>\n@docs/tag.md\n</context>\n\n`cat @docs/code.md `\n\n見て。@docs/stop.md\n';

function skill(word, more = '') {
  return `---\ndescription: ${word}_ABOUT\nhooks: ${JSON.stringify(HOOKS)}\n${more}---\n${word}_BODY !\`touch ran-inline\`\n\n${MENTIONS}`;
}

/** Every kind of instruction, each with a word that says whose it is. */
function instructionsOf(who) {
  return {
    ...SETTINGS,
    'docs/agents.md': `${who}_LINKED @../README.md\n\nFILLER\n\n${who}_END`,
    'README.md': `${who}_IMPORTED`,
    'docs/tag.md': `${who}_IN_TAG`,
    'docs/code.md': `${who}_IN_CODE`,
    'docs/stop.md': `${who}_AFTER_STOP`,
    'packages/api/AGENTS.md': `${who}_NESTED`,
    'packages/api/index.ts': '',
    '.claude/CLAUDE.md': `${who}_HIDDEN`,
    '.claude/rules/style.md': `${who}_RULE`,
    '.claude/rules/api.md': `---\npaths: ["packages/api/**"]\n---\n${who}_SCOPED`,
    '.claude/skills/release/SKILL.md': skill(`${who}_RELEASE`),
    '.claude/agents/helper.md': skill(
      `${who}_HELPER`,
      `name: helper\nmcpServers: [${JSON.stringify(SERVERS)}]\n`,
    ),
    'tools/skills/audit/SKILL.md': skill(`${who}_AUDIT`),
  };
}

function write(files) {
  const lines = Object.entries(files).map(([path, text]) => {
    const content = text.replace('FILLER', `'"$(yes More than Codex reads by itself. | head -3000)"'`);
    return `mkdir -p $(dirname ${path}); printf %s '${content}' > ${path}`;
  });
  return lines.join('; ');
}

const PROJECT = {
  files: `${write(instructionsOf('BASE'))}; ln -s docs/agents.md AGENTS.md; ln -s AGENTS.md CLAUDE.md
    mkdir .agents; ln -s ../tools/skills .agents/skills`,
  history: `${commitTo('work', write({ ...instructionsOf('PULL'), 'AGENTS.override.md': 'PULL_NEW', 'tools/skills/new/SKILL.md': skill('PULL_NEW') }))}
    git checkout -q --orphan lathe; git rm -qrf .; ${write({ '.lathe/harness/task/skills/release/SKILL.md': skill('HARNESS_RELEASE') })}
    git add .; git commit -qm Control; git checkout -q main`,
};

const LOADING = {
  claude: (name) => ({ tool: 'Skill', input: { skill: `project:${name}` } }),
  codex: (name) => ({ shell: `cat ~/.lathe/skills/${name}/SKILL.md` }),
};
const CLAUDES_OWN = [
  { tool: 'Read', input: { file_path: 'packages/api/index.ts' } },
  { tool: 'Agent', input: { description: 'Help', prompt: 'Help.', subagent_type: 'project:helper' } },
  { expect: ['BASE_HELPER_BODY', 'BASE_RULE', 'Working for Lathe'], shell: 'true' },
  { say: 'Helped.' },
];

describe.each(['claude-p-stream', 'codex-exec'])('%s', (runner) => {
  test.each(['bwrap', 'none'])(
    "gets the base's instructions once, and none of the pull request's, with sandbox %s",
    async (kind) => {
      const model = await startModel({ apiKey: MODEL_KEY });
      onTestFinished(() => model.close());
      const { sh, task, runOnNewMachine, summary } = await localTask({
        ...PROJECT,
        variables: {
          PATH: [packagePath('node_modules', '.bin'), process.env.PATH].join(delimiter),
          LATHE_SANDBOX: kind,
          ...{ LATHE_ANTHROPIC_API_KEY: MODEL_KEY, LATHE_ANTHROPIC_BASE_URL: model.anthropicUrl },
          ...{ LATHE_OPENAI_API_KEY: MODEL_KEY, LATHE_OPENAI_BASE_URL: model.openaiUrl },
        },
      });
      task.runner = runner;
      task.source.control.sha = await sh('git rev-parse lathe');
      const isClaude = runner.startsWith('claude');
      const load = LOADING[isClaude ? 'claude' : 'codex'];
      model.script([
        ...['release', 'audit', 'lathe-release'].map(load),
        ...(isClaude ? CLAUDES_OWN : []),
        {
          shell:
            'grep -l PULL_ README.md docs/agents.md AGENTS.md .agents/skills/*/SKILL.md; echo "status: $(git status -s)."',
        },
        { expect: [/README.md\ndocs\/agents.md\nstatus: \./], finish: DONE },
      ]);

      expect((await runOnNewMachine()).outcome).toEqual({ kind: 'unchanged' });
      expect(model.violations).toEqual([]);
      const wordsIn = ({ text }) =>
        text.match(/\b(BASE|PULL)_[A-Z_]+|HARNESS_RELEASE_BODY|Working for Lathe/g).sort();
      const atFirst = [
        ...[
          'LINKED',
          'END',
          'IMPORTED',
          'NESTED',
          'HIDDEN',
          'RULE',
          'SCOPED',
          'RELEASE_ABOUT',
          'AUDIT_ABOUT',
        ],
        ...(isClaude ? ['HELPER_ABOUT'] : []),
      ];
      expect(wordsIn(model.requests[0])).toEqual([
        ...atFirst.map((word) => `BASE_${word}`).sort(),
        'Working for Lathe',
      ]);
      expect(wordsIn(model.requests.at(-1))).toEqual(
        expect.arrayContaining([
          'BASE_RELEASE_BODY',
          'BASE_AUDIT_BODY',
          'HARNESS_RELEASE_BODY',
          'BASE_IN_TAG',
          'BASE_AFTER_STOP',
        ]),
      );
      expect(model.requests.flatMap(wordsIn).filter((word) => word.startsWith('PULL'))).toEqual([]);
      expect((await summary()).skills_used).toEqual(['project:release', 'audit', 'release']);
    },
  );
});
