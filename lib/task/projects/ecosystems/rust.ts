import type { Ecosystem } from '../ecosystem.ts';

export const rust: Ecosystem = {
  id: 'rust',
  marker: /(^|\/)Cargo\.toml$/,
  reads: /(^|\/)Cargo\.toml$/,
  inputs: /(^|\/)(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo\/config(\.toml)?)$/,
  keeps: { home: /^\.cargo\/(registry|git)(\/|$)/ },
  downloads: /^\.cargo\/(registry|git)(\/|$)/,
  artifacts: ['/target/', '/Cargo.lock'],

  describe({ paths, texts }) {
    const manifest = texts.get('Cargo.toml');
    if (manifest === undefined) return undefined;
    const fetch = paths.has('Cargo.lock') ? 'cargo fetch --locked' : 'cargo fetch';
    return {
      manager: 'cargo',
      because: 'Cargo.toml',
      tools: ['cargo'],
      install: /dependencies|workspace/.test(manifest) ? { commands: [fetch] } : undefined,
      checks: [{ kind: 'test', run: 'cargo test --workspace --offline --no-fail-fast' }],
      includes: () => /^\[workspace/m.test(manifest),
    };
  },
};
