import { z } from 'zod';

// The CSP forbids `eval`, and reports even zod's test for it.
z.config({ jitless: true });
