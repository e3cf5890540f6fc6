// Writes lathe.schema.json from the built code. `npm run schema` builds first.
import { writeFileSync } from 'node:fs';
import { editorSchema } from '../dist/lib/domain/policy/policy-schema.js';

writeFileSync(new URL('../lathe.schema.json', import.meta.url), editorSchema());
