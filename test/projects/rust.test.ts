import { expect, test } from 'vitest';
import { checksOf, ciRunning, commandsOf, installPlanOf } from './support.ts';

const CRATE = '[package]\nname = "c"\n';
const TESTS = 'cargo test --workspace --offline --no-fail-fast';

test.each([
  [[], { 'Cargo.toml': CRATE }],
  [['cargo fetch'], { 'Cargo.toml': '[workspace]' }],
  [['cargo fetch --locked'], { 'Cargo.toml': '[dependencies]', 'Cargo.lock': '' }],
])('setup is %j', (commands, files) => {
  expect(installPlanOf(files).commands).toEqual(commands);
});

test('a workspace is one project, and a crate outside it is another if CI names it', () => {
  const files = {
    'Cargo.toml': '[workspace]\nmembers = ["crates/*"]\nexclude = ["./apart/", "firmware"]',
    ...{ 'crates/a/Cargo.toml': CRATE, 'apart/b/Cargo.toml': CRATE, 'firmware/Cargo.toml': CRATE },
    'own/Cargo.toml': `${CRATE}[workspace]`,
    ...ciRunning('ls crates/a; cd own; cargo test --manifest-path=apart/b/Cargo.toml'),
  };
  expect(commandsOf(files)).toEqual([TESTS, `cd own && ${TESTS}`, `cd apart/b && ${TESTS}`]);
});

test('without a workspace, each crate is a project', () => {
  expect(commandsOf({ 'Cargo.toml': CRATE, 'a/Cargo.toml': CRATE })).toEqual([TESTS, `cd a && ${TESTS}`]);
});

test.each([
  ['cargo clippy', ['cargo clippy --offline']],
  [
    'cargo clippy --all-targets --target $TARGET -- -Dwarnings -A clippy::todo && rm -rf a',
    ['cargo clippy --offline --all-targets -- -Dwarnings -A clippy::todo'],
  ],
  ['cargo clippy -- -D warnings \\\n -A unused', ['cargo clippy --offline -- -D warnings -A unused']],
  ['RUSTFLAGS="-D warnings" cargo clippy', ['cargo clippy --offline -- -D warnings']],
  ['cargo fmt --all -- --check', ['cargo fmt --all --check']],
  ['cargo +nightly fmt --check; cargo fmt; rustup component add clippy', []],
])('where CI runs `%s`, the linters are %j', (line, lines) => {
  expect(commandsOf({ 'Cargo.toml': CRATE, 'rustfmt.toml': '', ...ciRunning(line) })).toEqual([
    TESTS,
    ...lines,
  ]);
});

test('a Tauri app is named and left out, since it does not link without system libraries', () => {
  const { commands, leftOut } = checksOf([{ 'src-tauri/Cargo.toml': '[dependencies]\ntauri = "2"' }]);
  expect([commands, leftOut.map(({ needs }) => needs)]).toEqual([[], ["Tauri's system libraries"]]);
});
