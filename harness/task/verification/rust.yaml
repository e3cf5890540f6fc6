id: rust
version: 2
when: The project has a Cargo.toml at its root.
if: { has: [/Cargo.toml] }
commands:
  - run: cargo test --workspace --offline --no-fail-fast
evidence:
  - The tests pass, and one covers the behaviour that you changed.
  - The compiler gives no new warning.
prerequisites: [cargo]
leftovers: [/target/]
