import { z } from 'zod';

// The CSP forbids `eval`, and reports a violation even when zod only probes for it.
z.config({ jitless: true });
