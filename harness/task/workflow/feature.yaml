id: feature
version: 1
when: The request asks for new or different behaviour.
steps:
  - Say to yourself what must be true when it is done. If two readings lead to different designs, ask.
  - Find the most similar thing in the project, and build yours the same way.
  - Write it with its tests, for the ordinary case, the edges and bad input.
  - Update the documentation that it makes wrong or incomplete.
  - Run the tests, then read your diff as its reviewer would.
