import { expect, test } from 'vitest';
import { findProjects } from '../../lib/task/projects/find-projects.ts';
import { ciRunning, commandsOf, installPlanOf, manifestsOf } from './support.ts';

const gemfile = (...names) => ({ Gemfile: names.map((name) => `gem "${name}"\r\n`).join('') });
const SPECS = { 'spec/a_spec.rb': '' };
const TESTS = { 'test/a_test.rb': '', 'test/test_helper.rb': '' };
const RAKE = { Rakefile: 'Rake::TestTask.new do |t|\r\nend\r\n' };
const RAILS = { 'config/application.rb': '', 'config/environment.rb': '' };
const LINTED = { ...gemfile('rspec', 'rubocop-rails'), ...SPECS, '.rubocop.yml': '' };
const RSPEC = 'bundle exec rspec';

test.each([
  ['RSpec', { ...gemfile('rspec-rails'), ...SPECS }, [RSPEC]],
  [
    'RSpec in a gemspec',
    { Gemfile: '', 'a.gemspec': "s.add_development_dependency 'rspec'", ...SPECS },
    [RSPEC],
  ],
  ['Rake', { ...gemfile('rake'), ...RAKE, ...TESTS }, ['bundle exec rake test']],
  ["Minitest's specs", { ...gemfile('rake', 'minitest'), ...RAKE, ...SPECS }, ['bundle exec rake test']],
  [
    'a Rake that is not in the bundle',
    { Gemfile: '# gem "rake"', ...RAKE, ...TESTS },
    [expect.stringMatching(/^bundle exec ruby /)],
  ],
  [
    'both runners',
    { ...gemfile('rspec', 'rake'), ...RAKE, ...SPECS, ...TESTS },
    [RSPEC, 'bundle exec rake test'],
  ],
  ['Rails', { ...gemfile(), ...RAILS, ...TESTS }, ['bundle exec rails test']],
  [
    'Rails with a database',
    { ...gemfile('rspec-rails'), ...RAILS, ...SPECS, 'db/schema.rb': '' },
    [`bundle exec rails db:test:prepare && ${RSPEC}`],
  ],
  ['a RuboCop that nothing runs', LINTED, [RSPEC]],
  ['RuboCop in CI', { ...LINTED, ...ciRunning('bin/rubocop -f github') }, [RSPEC, 'bundle exec rubocop']],
  [
    'Standard in the default task',
    { ...gemfile('rspec', 'standard'), ...SPECS, Rakefile: 'task default: %i[spec standard]' },
    [RSPEC, 'bundle exec standardrb'],
  ],
])('the checks of %s', (_, files, commands) => {
  expect(commandsOf(files)).toEqual(commands);
});

test.each(['fastlane', 'cocoapods', 'jekyll'])('a Gemfile for %s is no project', (name) => {
  const files = { ...gemfile(name), 'Gemfile.lock': '', 'test/a.test.js': '', '_plugins/a.rb': '' };
  expect(findProjects(manifestsOf(files)).projects.filter(({ manager }) => manager === 'bundler')).toEqual(
    [],
  );
});

test.each([
  [{}, 'bundle install'],
  [{ 'Gemfile.lock': 'PLATFORMS\r\n  ruby\r\n\r\n' }, 'BUNDLE_FROZEN=true bundle install'],
  [
    { 'Gemfile.lock': 'PLATFORMS\n  arm64-darwin\n  aarch64-linux\n  x86_64-linux\n\n' },
    'BUNDLE_FROZEN=true bundle install',
  ],
  [{ 'Gemfile.lock': 'PLATFORMS\n  arm64-darwin-23\n\nRUBY VERSION\n   ruby 3.3.0p0\n' }, 'bundle install'],
])('a lockfile is frozen if it knows this platform (%#)', (lock, command) => {
  expect(installPlanOf({ ...gemfile(), ...TESTS, ...lock }).commands).toEqual([command]);
});

test.each([
  [{ Gemfile: "ruby '>= 3.1', '< 3.4', engine: 'ruby'\n" }, ['>= 3.1, < 3.4']],
  [{ Gemfile: 'ruby file: ".ruby-version"\n' }, []],
  [{ 'Gemfile.lock': 'RUBY VERSION\n   ruby 3.3.0p0\n' }, ['3.3']],
  [{ 'a.gemspec': 's.required_ruby_version = Gem::Requirement.new("~> 3.2")' }, ['~> 3.2']],
])('the version of Ruby (%#)', (files, versions) => {
  const [project] = findProjects(manifestsOf({ ...gemfile(), ...TESTS, ...files })).projects;
  expect(project.versions.map(({ version }) => version)).toEqual(versions);
});
