import type { Ecosystem } from '../ecosystem.ts';
import { hasFile } from '../manifests.ts';

export const go: Ecosystem = {
  id: 'go',
  marker: /(^|\/)go\.(mod|work)$/,
  reads: /(^|\/)go\.mod$/,
  inputs: /(^|\/)go\.(mod|sum|work|work\.sum)$/,
  keeps: { home: /^go\/pkg(\/|$)/ },
  downloads: /^go\/pkg\/mod\/cache\/download(\/|$)/,
  artifacts: ['/coverage.out', '/cover.out', '/go.work.sum'],

  describe(manifests) {
    const { paths, texts } = manifests;
    const because = ['go.work', 'go.mod'].find((path) => paths.has(path));
    if (!because) return undefined;
    const needsModules = paths.has('go.work') || /^[ \t]*require\b/m.test(texts.get('go.mod') ?? '');
    const hasTests = paths.has('go.mod') && hasFile(manifests, /_test\.go$/);
    return {
      manager: 'go',
      because,
      tools: ['go'],
      install:
        needsModules && !paths.has('vendor/modules.txt') ? { commands: ['go mod download'] } : undefined,
      checks: hasTests ? [{ kind: 'test', run: 'go test ./...' }] : [],
    };
  },
};
