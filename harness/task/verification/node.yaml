id: node
version: 1
when: The project has a package.json at its root.
if: { has: [/package.json] }
# Of commands with the same name, only the first that applies is run.
commands:
  - name: test
    run: pnpm test
    if: { manager: pnpm, script: test }
    empty_when: &empty
      - "# tests 0\n"
      - "ℹ tests 0\n"
      - No tests found, exiting with code
      - No test files found, exiting with code
  - name: test
    run: yarn test
    if: { manager: yarn, script: test }
    empty_when: *empty
  - name: test
    run: npm test
    if: { script: test }
    empty_when: *empty
  - name: test
    run: pnpm --recursive --if-present run test
    if: { manager: pnpm, workspace_script: test }
  - name: test
    run: yarn workspaces foreach --all run test
    if: { manager: yarn, workspace_script: test, has: [/.yarnrc.yml] }
  # Also for Yarn 1, which cannot pass over a workspace that has no such script.
  - name: test
    run: npm test --workspaces --if-present
    if: { workspace_script: test }
evidence:
  - The test script passes, and a test covers the behaviour that you changed.
  - If package.json has scripts for lint or types, they find nothing new.
prerequisites: [node]
leftovers: [node_modules/, /coverage/, .nyc_output/, .eslintcache, .turbo/, "*.tsbuildinfo"]
