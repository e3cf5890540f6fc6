import { expect, test } from 'vitest';
import { checksOf, ciRunning } from './support.ts';

const maven = (folder = '') => ({ [`${folder}pom.xml`]: '', [`${folder}src/test/java/ATest.java`]: '' });
const GRADLE = { 'build.gradle': '', 'src/test/java/ATest.java': '' };
const RSPEC = { Gemfile: 'gem "rspec"', 'spec/a_spec.rb': '' };
const MINITEST = { Gemfile: '', 'test/a_test.rb': '' };
const MVN_TEST = 'mvn -B test --fail-at-end';

const profile = (run, more = {}) => ({ id: 'ours', if: {}, commands: [{ run, if: {} }], ...more });
const linesWith = (own, ...trees) =>
  checksOf(trees, { profiles: [own], changed: ['a'] }).commands.map(({ run }) => run);

test.each([
  ['./mvnw -s ci.xml clean verify', maven(), true],
  ['mvn install -DskipTests && mvn test -Pfast', maven(), true],
  ['./gradlew check', { ...maven(), ...GRADLE }, true],
  ['mvn package -DskipTests', maven(), false],
  ['mvn spotless:check && npm test', maven(), false],
  ['cd ./api && mvn test', maven('api/'), true],
  ['mvn -f api/pom.xml test', maven('api/'), true],
  ['mvn -f web/pom.xml test', maven('api/'), false],
  ['gradle --offline test', GRADLE, true],
  ['gradle build -x test', GRADLE, false],
  ['bin/rspec --tag ~slow', RSPEC, true],
  ['bundle exec rake', RSPEC, true],
  ['bundle exec rake rubocop', RSPEC, false],
  ['bundle exec rake db:reset test', MINITEST, true],
  ['bin/rails test:system', MINITEST, false],
])("whether a profile's `%s` takes the place of the tests that Lathe found", (run, files, isInPlace) => {
  expect(linesWith(profile(run), files)).toEqual(isInPlace ? [run] : [expect.any(String), run]);
});

test('the linters and the other projects are still checked', () => {
  const files = { ...maven(), ...maven('api/'), ...ciRunning('mvn pmd:check') };
  expect(linesWith(profile('cd api && mvn test'), files)).toEqual([
    MVN_TEST,
    'cd api && mvn test',
    'mvn -B test-compile pmd:check',
  ]);
});

test.each([{ if: { has: ['/new'] } }, { only_changed: ['a'] }])(
  'a profile that the patch brings in displaces nothing (%j)',
  (more) => {
    const lines = linesWith(profile('mvn test -Dtest=A', more), maven(), { ...maven(), new: '' });
    expect(lines).toEqual([MVN_TEST, 'mvn test -Dtest=A']);
  },
);
