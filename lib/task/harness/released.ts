/** The git blob id of every released version of each default, by its path in `harness/`. Add to it, and never remove. */
export const RELEASED_DEFAULTS: Record<string, string[]> = {
  'harness/instructions.md': [
    'a335415cb5ff5ccb945e3e0f7e1e473198763018',
    'eb6534c4780de972babab6c4d5d2ed5c7be215c1',
  ],
  'task/instructions.md': [
    '6efc9919a94f3cb7c26677d7f4f6d67140fdab7f',
    'd65f7f2beec26e07aa13cf4f55c0e645bca06bb1',
  ],
  'task/verification/docs.yaml': ['f0c858e73c53163cb232f9b9dcb053b56bb99c0b'],
  'task/verification/go.yaml': ['aaf27f3dfc62d2f1957c2c40dc71ede0b04a1924'],
  'task/verification/node.yaml': ['8b55214ea9ae5a9df4af62cdd5ffe0a0c68ffa15'],
  'task/verification/python.yaml': [
    '642af411e4fea44d774ef0d5e4030f7af1ba8435',
    '943f5ecccd0c2d760afd603663b0ca57be4a20c8',
  ],
  'task/verification/rust.yaml': [
    '19ba9c1f8c1485653da36be26c71c14e7aea4798',
    '38a6ff80c5ce32a281de077b27d2fc0ec48ea5ff',
  ],
  'task/workflow/bug.yaml': ['28df2e9f49afc27c44ed84fc6be6917791ecec22'],
  'task/workflow/ci-failure.yaml': ['4bbd02730a7d5f661e7a6359c121c218c5413a81'],
  'task/workflow/feature.yaml': ['c8e583d03ef99f59d57640b449e0806c64cf8aa1'],
  'task/workflow/review-feedback.yaml': [
    '70e72cb65aff95f24e96e4d15fc1b7acde014fb7',
    'f0392324c11203d9898ca995c4b16ee7e4fe6761',
  ],
  'task/workflow/small-fix.yaml': ['28f807c522a214d4f216d315321d07e765788ee0'],
};
