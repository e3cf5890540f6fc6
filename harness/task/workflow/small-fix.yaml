id: small-fix
version: 1
when: The change is small and plain to see, such as a typo, a rename, a setting or documentation.
steps:
  - Find every place that needs the change, not only the one that was named.
  - Make the change, and nothing else.
  - Run the checks nearest to it. Add a test only if behaviour changes.
