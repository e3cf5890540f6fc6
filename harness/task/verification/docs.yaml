id: docs
version: 1
when: The patch changes nothing but documentation.
only_changed:
  - "*.md"
  - "*.markdown"
  - "*.rst"
  - "*.adoc"
  - /README
  - /README.txt
  - /LICENSE
  - /LICENSE.txt
  - /NOTICE
  - /AUTHORS
  - /CHANGELOG
  - /CHANGELOG.txt
  - /docs/**/*.png
  - /docs/**/*.jpg
  - /docs/**/*.gif
  - /docs/**/*.svg
  # In these folders, such a file is likely to be read by the code or its tests.
  - "!**/src/**"
  - "!**/test/**"
  - "!**/tests/**"
  - "!**/__tests__/**"
  - "!**/testdata/**"
  - "!**/fixtures/**"
  - "!**/templates/**"
commands: []
evidence:
  - Each name, command and example that you wrote agrees with the code.
  - Each link that you added leads somewhere.
prerequisites: []
leftovers: []
