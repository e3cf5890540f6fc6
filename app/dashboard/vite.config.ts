import { readFileSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig, type Plugin } from 'vite';

const FONTS = ['geist', 'geist-mono'];

/** By this list, scripts/set-up/dashboard.mjs knows which of the server's files call for a new bundle. */
const listSources: Plugin = {
  name: 'list-sources',
  generateBundle(): void {
    const sources = [...this.getModuleIds()]
      .filter((id) => isAbsolute(id) && !id.includes('/node_modules/'))
      .map((id) => relative(import.meta.dirname, id));
    this.emitFile({ type: 'asset', fileName: '.bundled.json', source: JSON.stringify(sources.sort()) });
  },
};

/** Their licence has to travel with the fonts, and Vite's own list covers scripts alone. */
const fontLicences: Plugin = {
  name: 'font-licences',
  generateBundle(): void {
    for (const font of FONTS) {
      const path = join(import.meta.dirname, '../../node_modules/@fontsource-variable', font, 'LICENSE');
      this.emitFile({ type: 'asset', fileName: `licences/${font}.txt`, source: readFileSync(path) });
    }
  },
};

export default defineConfig({
  plugins: [react(), listSources, fontLicences],
  build: {
    outDir: '../../dist/dashboard',
    emptyOutDir: true,
    // The CSP allows no `data:` URL.
    assetsInlineLimit: 0,
    license: { fileName: 'licences/libraries.md' },
    reportCompressedSize: false,
  },
});
