/** Top to bottom. A folder imports from its own row and the rows below it. */
const layers = [
  ['app'],
  ['workers', 'lib/local'],
  ['lib/requests'],
  ['lib/fleet', 'lib/skills'],
  ['lib/eval'],
  ['lib/task'],
  ['lib/workshop', 'lib/workspace', 'lib/harness', 'lib/control-branch', 'lib/runners'],
  ['lib/git', 'lib/github', 'lib/sandbox', 'lib/proxy', 'lib/store', 'lib/reading'],
  [
    'lib/intent',
    'lib/policy',
    'lib/commands',
    'lib/messages',
    'lib/config',
    'lib/redact',
    'lib/outcome',
    'lib/test-results',
  ],
];
const DASHBOARD = '^app/dashboard/';
const anyOf = (folders) => `^(${folders.join('|')})/`;
const packages = (...names) => `node_modules/(${names.join('|')})/`;

export default {
  forbidden: [
    { name: 'no-cycles', from: {}, to: { circular: true } },
    { name: 'no-missing-modules', from: {}, to: { couldNotResolve: true } },
    {
      name: 'declared-dependencies-only',
      // The dashboard's libraries are bundled, so they are dev dependencies.
      from: { path: '^(app|lib|workers)/', pathNot: DASHBOARD },
      to: { dependencyTypes: ['npm-no-pkg', 'npm-dev'], dependencyTypesNot: ['type-only', 'npm'] },
    },
    ...layers.slice(1).map((row, above) => ({
      name: 'imports-point-down',
      from: { path: anyOf(row) },
      to: { path: anyOf(layers.slice(0, above + 1).flat()) },
    })),
    {
      name: 'pure-folders-have-no-effects',
      from: { path: anyOf(layers.at(-1)) },
      to: { path: ['^(node:)?(fs|child_process|net|http|https)(/|$)', packages('execa', 'simple-git')] },
    },
    {
      name: 'pipeline-knows-no-redis-github-or-intents',
      from: { path: anyOf(['lib/skills', 'lib/eval', 'lib/task', ...layers[6]]) },
      to: { path: anyOf(['lib/store', 'lib/github', 'lib/intent']) },
    },
    {
      name: 'dashboard-imports-only-schemas-and-pure-folders',
      from: { path: DASHBOARD, pathNot: 'vite\\.config\\.ts$' },
      to: { pathNot: [DASHBOARD, anyOf(['app/api/schemas', ...layers.at(-1)]), 'node_modules/'] },
    },
    {
      // They are bundled too. The Sprites' records are pure, and say what a name may be.
      name: 'schemas-import-only-pure-code',
      from: { path: '^app/api/schemas/' },
      to: { pathNot: [anyOf(['app/api/schemas', ...layers.at(-1)]), packages('zod')] },
    },
    {
      name: 'dashboard-declares-its-libraries',
      from: { path: DASHBOARD },
      to: { dependencyTypes: ['npm-no-pkg'] },
    },
    {
      name: 'local-commands-need-no-redis',
      from: { path: anyOf(['lib/local', 'app/cli/local']) },
      to: { path: anyOf(['lib/store', 'workers']) },
    },
    { name: 'server-imports-no-dashboard', from: { pathNot: DASHBOARD }, to: { path: DASHBOARD } },
    { name: 'probot-stays-in-app', from: { pathNot: '^app/' }, to: { path: packages('probot') } },
    {
      name: 'redis-stays-in-the-store',
      from: { pathNot: '^(lib/store|workers)/' },
      to: { path: packages('ioredis', 'bullmq') },
    },
    {
      name: 'only-the-demo-imports-the-simulator',
      from: { pathNot: '^(lib/simulator|app/cli/demo)/' },
      to: { path: '^lib/simulator/' },
    },
  ].map((rule) => ({ severity: 'error', ...rule })),
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
      mainFields: ['module', 'main', 'types'],
    },
  },
};
