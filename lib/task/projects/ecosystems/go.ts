import type { Ecosystem } from '../ecosystem.ts';

export const go: Ecosystem = {
  marker: /^go\.(mod|work)$/,
  reads: /^go\.mod$/,
  inputs: /(^|\/)go\.(mod|sum|work|work\.sum)$/,
  keeps: { home: /^go\/pkg(\/|$)/ },
  downloads: /^go\/pkg\/mod\/cache\/download(\/|$)/,
  artifacts: ['/coverage.out', '/go.work.sum'],

  install({ paths, texts }) {
    const needsModules = paths.has('go.work') || /^[ \t]*require\b/m.test(texts.get('go.mod') ?? '');
    if (!needsModules || paths.has('vendor/modules.txt')) return undefined;
    return { tools: ['go'], commands: ['go mod download'] };
  },
};
