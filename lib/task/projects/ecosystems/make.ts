import type { Ecosystem } from '../ecosystem.ts';
import { hasFile } from '../manifests.ts';

/** In the order in which each program looks for its file. */
const RUNNERS = [
  {
    program: 'make',
    files: /^(GNUmakefile|[mM]akefile)$/,
    target: /^(?:[\w.-]+ +)*test(?: +[\w.-]+)* *:(?!:?=)/m,
  },
  {
    program: 'just',
    files: /^\.?justfile$/i,
    target: /^(?:@?test(?: +(?:\*\$?\w+|\+?\$?\w+=\S+))* *:(?!=)|alias +test *:=)/m,
  },
];

const FILES = /^(GNUmakefile|makefile|\.?justfile)$/i;

/** For a repository whose tests no other ecosystem finds. A lint or build target may do anything, so none runs. */
export const make: Ecosystem = {
  id: 'make',
  marker: FILES,
  reads: FILES,
  inputs: FILES,
  keeps: {},
  artifacts: [],

  describe(manifests) {
    for (const { program, files, target } of RUNNERS) {
      const [because] =
        [...manifests.texts].find(([path, text]) => files.test(path) && target.test(text)) ?? [];
      if (because)
        return {
          manager: program,
          because,
          tools: hasFile(manifests, /\.(c|cc|cpp|cxx)$/) ? [program, 'cc'] : [program],
          checks: [{ kind: 'test', run: `${program} test` }],
        };
    }
    return undefined;
  },
};
