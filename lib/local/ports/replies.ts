import { linksOf } from '../../domain/messages/text/file-links.ts';
import { postReplies } from '../../requests/reporting/post-replies.ts';
import type { Destination, Task } from '../../task/pipeline/task.ts';
import { accessOf } from '../create/freeze-github.ts';
import type { LocalProject } from '../project.ts';

/** Posts the agent's replies with the user's token, as it pushes with it. */
export function replyAsUser(project: LocalProject, { runId, source }: Task): Destination['reply'] {
  return async (due, ended) => {
    const { client, repository } = await accessOf(project);
    const links = linksOf(ended, { repository, headSha: source.head.sha });
    const setting = { runId, subjectUrl: source.url, links, isPersonal: true };
    return postReplies(due, { ...setting, client, redactor: project.redactor, number: Number(source.id) });
  };
}
