import type { Ecosystem } from '../ecosystem.ts';

export const cargo: Ecosystem = {
  marker: /^Cargo\.toml$/,
  reads: /^Cargo\.toml$/,
  inputs: /(^|\/)(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo\/config(\.toml)?)$/,
  keeps: { home: /^\.cargo\/(registry|git)(\/|$)/ },
  downloads: /^\.cargo\/(registry|git)(\/|$)/,
  artifacts: ['/target/', '/Cargo.lock'],

  install({ paths, texts }) {
    if (!/dependencies|workspace/.test(texts.get('Cargo.toml') ?? '')) return undefined;
    return { tools: ['cargo'], commands: [paths.has('Cargo.lock') ? 'cargo fetch --locked' : 'cargo fetch'] };
  },
};
