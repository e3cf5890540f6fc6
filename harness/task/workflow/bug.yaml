id: bug
version: 1
when: Something behaves wrongly, and the request describes how.
steps:
  - First write a test that shows the bug, and see it fail for the reported reason. If you cannot reproduce it, say what you tried.
  - Trace the failure to its cause, and mend it there.
  - Look for the same mistake in the code nearby.
  - See the new test pass, then run the others.
