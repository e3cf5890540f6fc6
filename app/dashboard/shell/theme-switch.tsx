import { type ReactNode, useState } from 'react';
import { words } from '../text/format.ts';
import { Icon } from '../ui/icon.tsx';
import { applyTheme, savedTheme, THEMES } from './theme.ts';

export function ThemeSwitch(): ReactNode {
  const [chosen, setChosen] = useState(savedTheme);
  return (
    <div className="theme-switch">
      {THEMES.map((theme) => (
        <button
          key={theme}
          type="button"
          aria-label={`${words(theme)} theme`}
          title={`${words(theme)} theme`}
          aria-pressed={theme === chosen}
          onClick={() => {
            applyTheme(theme);
            setChosen(theme);
          }}
        >
          <Icon name={theme} />
        </button>
      ))}
    </div>
  );
}
