import type { ProjectCheck } from '../../ecosystem.ts';
import { hasFile, type Manifests } from '../../manifests.ts';

const SPEC = /^spec\/.*_spec\.rb$/;
const TEST = /^test\/(.*\/)?((test|spec)_(?!helper\.)[^/]*|[^/]*_(test|spec))\.rb$/;
const LOAD_ALL = `ruby -Ilib -Itest -Ispec -e 'Dir["{test,spec}/**/{test_*,spec_*,*_test,*_spec}.rb"].sort.each { |file| require "./#{file}" }'`;
const TEST_TASK =
  /\bTestTask\.(new|create)(\(?\s*[:"']test\b|(\(\))?[ \t]*(do\b|\{|\r?$))|^[ \t]*task[ (]+(:test\b|test:)/m;
/** Rake's default task counts for both. */
const RUNS_RSPEC = /\b(rspec|rake( [^;&|]*\bspec)?\s*($|[;&|]))/;
const RUNS_MINITEST = /\b((rake|rails) ([^;&|]* )?test(:all)?|rake)\s*($|[;&|-])/;

/** Standard's own settings may lie beside a `.rubocop.yml` for editors, so it comes first. */
const LINTERS = [
  { gem: 'standard', program: 'standardrb', called: /\bstandardrb\b|standard-ruby|\brake\b.*\bstandard\b/ },
  { gem: 'rubocop', program: 'rubocop', called: /\brubocop\b/, settings: '.rubocop.yml' },
];

export function isRails({ paths }: Manifests): boolean {
  return paths.has('config/application.rb') && paths.has('config/environment.rb');
}

export function checksOf(manifests: Manifests, ci: string): ProjectCheck[] {
  const hasDatabase = hasFile(manifests, /^db\/(schema\.rb|structure\.sql)$/);
  const start = isRails(manifests) && hasDatabase ? 'bundle exec rails db:test:prepare && ' : '';
  const tests = runnersOf(manifests).flatMap(({ name, line, sameAs }): ProjectCheck | [] =>
    line ? { kind: 'test', name, run: `${start}bundle exec ${line}`, sameAs } : [],
  );
  return [...tests, ...lintOf(manifests, ci)];
}

/** Minitest's own specs may lie in `spec/` too. */
function runnersOf(manifests: Manifests): { name: string; line: string | false; sameAs: RegExp }[] {
  const hasSpecs = hasFile(manifests, SPEC);
  const usesRspec = hasSpecs && (hasGem(manifests, 'rspec') || manifests.paths.has('.rspec'));
  const hasTests = hasFile(manifests, TEST);
  const hasOthers = usesRspec ? hasTests && manifests.paths.has('test/test_helper.rb') : hasTests || hasSpecs;
  return [
    { name: 'rspec', line: usesRspec && 'rspec', sameAs: RUNS_RSPEC },
    { name: 'minitest', line: hasOthers && minitestOf(manifests), sameAs: RUNS_MINITEST },
  ];
}

function minitestOf(manifests: Manifests): string {
  if (isRails(manifests)) return 'rails test';
  return TEST_TASK.test(manifests.texts.get('Rakefile') ?? '') && hasGem(manifests, 'rake')
    ? 'rake test'
    : LOAD_ALL;
}

/** Only one that CI runs, or the default Rake task. Many projects have settings that their code does not keep to. */
function lintOf(manifests: Manifests, ci: string): ProjectCheck[] {
  const byDefault = manifests.texts.get('Rakefile')?.match(/^[ \t]*task\b.{0,3}default\b.*/gm) ?? [];
  const lines = [ci, ...byDefault.map((line) => `rake ${line}`)];
  const linter = LINTERS.find(
    ({ gem, called, settings }) =>
      hasGem(manifests, gem) &&
      (!settings || manifests.paths.has(settings)) &&
      lines.some((line) => called.test(line)),
  );
  return linter ? [{ kind: 'lint', run: `bundle exec ${linter.program}` }] : [];
}

/** Or a gem that extends it, such as `rspec-rails`. */
function hasGem({ texts }: Manifests, name: string): boolean {
  const declared = new RegExp(`^( {4}|[^#\\n]*["'<])${name}(rb|-[\\w-]+)?(["'>]| \\()`, 'm');
  return [...texts].some(
    ([path, text]) => /^(Gemfile(\.lock)?|[^/]+\.gemspec)$/.test(path) && declared.test(text),
  );
}
