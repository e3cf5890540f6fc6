export const FIVE = ['a', 'b', 'c', 'd', 'e'];

export async function recordOf(request) {
  const { summary, commit } = await request.archive();
  return JSON.parse(
    await request.conversation.repository.read(commit, `.lathe/evals/runs/${summary.run_id}/run.json`),
  );
}
