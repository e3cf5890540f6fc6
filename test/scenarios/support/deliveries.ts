export const LIST = { method: 'GET', path: /^\/app\/hook\/deliveries$/ };
export const asked = ({ requests }) => requests.filter(({ path }) => path.endsWith('/attempts')).length;

/** A round reads every page of the list before it asks for anything. */
export function afterRounds(github, count) {
  const pagesRead = () => github.requests.filter(({ path }) => LIST.path.test(path)).length;
  const known = pagesRead();
  return github.until(() => pagesRead() > known + count * Math.ceil(github.deliveries.length / 100));
}
