id: ci-failure
version: 1
when: A check fails in CI, and the request is to make it pass.
steps:
  - Find the first real error in the log. Later ones often follow from it.
  - Read the CI configuration for the command that failed, and run it here.
  - Mend the cause. Do not loosen the check, or add a retry, to get past it.
  - If the cause is outside the code, such as an outage or a missing secret, change nothing and say so.
  - Run the failed command again, then the other tests.
