import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Its own font alone, since the machine may have neither fonts nor settings for them. */
const FONT_SETTINGS = `<fontconfig>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
`;

/** @type {import('./needs.mjs').Program} */
export const CHROMIUM = {
  name: 'chromium',
  // Debian's build for use without a window.
  debian: ['chromium-headless-shell', 'chromium-common', 'fonts-dejavu-core'],
  // What Debian puts in /usr/bin is a script that names the system's folders.
  debianExecutable: 'usr/lib/chromium/chromium-headless-shell',
  packageIn: { default: 'chromium' },

  relocate(folder) {
    const settings = join(folder, 'fonts.conf');
    writeFileSync(settings, FONT_SETTINGS);
    return { FONTCONFIG_FILE: settings };
  },
};
