const invoice = (body) => `export function total(lines) {\n${body}\n}\n`;
const tests = (...cases) =>
  `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from './invoice.js';

${cases.join('\n')}\n`;

const ADDS = "test('adds the lines', () => assert.equal(total([{ price: 1 }, { price: 2 }]), 3));";
const KEEPS =
  "test('keeps half cents', () => assert.equal(total([{ price: 0.004 }, { price: 0.004 }]), 0.01));";
const EMPTY = "test('an empty invoice is 0', () => assert.equal(total([]), 0));";

/** The project's first commit. */
export const FILES = {
  'package.json': '{ "name": "shop", "type": "module", "scripts": { "test": "node --test" } }\n',
  'invoice.js': invoice('  return lines.reduce((sum, line) => sum + Math.round(line.price * 100) / 100, 0);'),
  'invoice.test.js': tests(ADDS),
  'CHANGELOG.md': '# Changelog\n',
  'AGENTS.md': 'Prices are in dollars.\n',
  '.commitlintrc.json': '{ "extends": ["@commitlint/config-conventional"] }\n',
  '.github/pull_request_template.md': '## What and why\n\n## Checklist\n\n- [ ] Tests\n- [ ] Changelog\n',
};

export const FIXED = {
  'invoice.js': invoice(
    '  const s = lines.reduce((sum, line) => sum + line.price, 0);\n  return Math.round(s * 100) / 100;',
  ),
  'invoice.test.js': tests(ADDS, KEEPS),
};

export const REVIEWED = {
  'invoice.js': FIXED['invoice.js'].replace(/\bs\b/g, 'exact'),
  'CHANGELOG.md': '# Changelog\n\n- Totals no longer lose cents.\n',
};

export const STEERED = { 'invoice.test.js': tests(ADDS, KEEPS, EMPTY) };

const withQuantities = (text) => text.replace('line.price', 'line.price * (line.count ?? 1)');
export const ON_MAIN = { 'invoice.js': withQuantities(FILES['invoice.js']) };
export const MERGED = { 'invoice.js': withQuantities(REVIEWED['invoice.js']) };

export const CI_LOG = [
  '##[group]Run ./check-changelog',
  '##[endgroup]',
  'CHANGELOG.md has no entry for this change',
  '##[error]Process completed with exit code 1.',
].join('\n');

/** The shell command by which the agent leaves these files. */
export function writing(files) {
  return Object.entries(files)
    .map(([path, text]) => `cat > ${path} <<'END'\n${text}END`)
    .join('\n');
}
