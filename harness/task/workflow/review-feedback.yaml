id: review-feedback
version: 2
when: The request is to address a review's comments.
steps:
  - List each open point, and check it against the code as it is now.
  - Make each change, also where the same point applies elsewhere in this pull request.
  - If a point is mistaken or at odds with another, leave the code and give your reason.
  - Run the tests. Reply to each thread with what became of it, and keep the summary to what the replies do not say.
