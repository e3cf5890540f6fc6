async function dataAt(api, path) {
  const { data, error } = await api.get(path);
  if (error) throw new Error(`${path}: ${error}`);
  return data;
}

/** What the API says of the store, as far as time does not change it. A request that waits will expire. */
export async function lastingAnswers(api) {
  const intents = {};
  for (const { id } of await dataAt(api, '/api/intents?limit=100')) {
    const { kind, summary, source, transition_log } = await dataAt(api, `/api/intents/${id}`);
    // As an object, the log may grow and still match.
    intents[id] = { kind, summary, source, transition_log: { ...transition_log } };
  }
  const runs = {};
  for (const { id } of await dataAt(api, '/api/runs?limit=100')) {
    const { intent_id, outcome, agent_summary, artifacts, receipt } = await dataAt(api, `/api/runs/${id}`);
    const links = artifacts.map(({ url }) => url);
    runs[id] = { intent_id, outcome: outcome.kind, agent_summary, links, cost_usd: receipt.cost_usd };
  }
  return { intents, runs };
}

/** What the API reads from a control branch. */
export async function libraryOf(api, { fullName }) {
  const [skills, evals] = [
    await dataAt(api, `/api/repos/${fullName}/skills`),
    await dataAt(api, `/api/repos/${fullName}/evals`),
  ];
  return { skills: skills.map(({ name, description }) => ({ name, description })), evals };
}
