import { wheelMetadata } from './package-server.ts';

// Each has a typo in `source`, and a test that needs the package server's packages to find it.

const NODE_SOURCES = {
  'greet.js': "exports.greeting = 'Helo, ' + require('alpha').name;\n",
  'test.js': "require('node:assert').equal(require('./greet.js').greeting, 'Hello, alpha');\n",
};
const APP = { name: 'app', version: '1.0.0', dependencies: { alpha: '1.0.0' } };
const scripts = { test: 'node test.js' };

export function npmProject({ dists: { alpha } }) {
  const locked = { version: '1.0.0', resolved: alpha.tarball, integrity: alpha.integrity };
  const packages = { '': APP, 'node_modules/alpha': locked };
  const files = {
    ...NODE_SOURCES,
    'package.json': JSON.stringify({ ...APP, scripts }),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
  };
  return { files, source: 'greet.js', test: 'npm test' };
}

export function pnpmWorkspace({ dists: { alpha } }) {
  const files = {
    'package.json': '{"private":true}',
    'pnpm-workspace.yaml': 'packages: [app, words]\n',
    'pnpm-lock.yaml': `lockfileVersion: '9.0'
settings: { autoInstallPeers: true, excludeLinksFromLockfile: false }
importers:
  .: {}
  app: { dependencies: { words: { specifier: 'workspace:*', version: 'link:../words' } } }
  words: { dependencies: { alpha: { specifier: 1.0.0, version: 1.0.0 } } }
packages:
  alpha@1.0.0: { resolution: { integrity: '${alpha.integrity}' } }
snapshots:
  alpha@1.0.0: {}
`,
    'words/package.json': JSON.stringify({ ...APP, name: 'words' }),
    'words/greet.js': NODE_SOURCES['greet.js'],
    'app/package.json': JSON.stringify({ ...APP, dependencies: { words: 'workspace:*' }, scripts }),
    'app/test.js': NODE_SOURCES['test.js'].replace('./', 'words/'),
  };
  return { files, source: 'words/greet.js', test: 'pnpm --recursive test' };
}

/** With a build backend of its own, since the usual ones are on no server here. */
export function pythonProject() {
  const needs = 'Requires-Dist: alpha\nProvides-Extra: test\nRequires-Dist: beta; extra == "test"\n';
  const files = {
    'pyproject.toml': `[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "app"
version = "1.0"
dependencies = ["alpha"]
optional-dependencies = { test = ["beta"] }
`,
    'backend.py': `import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "app-1.0-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("app.pth", os.path.abspath("src"))
        for path, text in ${JSON.stringify(wheelMetadata('app', needs))}.items():
            wheel.writestr(path, text)
    return name
`,
    'src/greet.py': "import alpha\ngreeting = 'Helo, ' + alpha.name\n",
    'test_greet.py': `import unittest, beta, greet

class Greeting(unittest.TestCase):
    def test_text(self):
        self.assertEqual(greet.greeting, "Hello, alpha")
`,
  };
  return { files, source: 'src/greet.py', test: 'python -m unittest' };
}
