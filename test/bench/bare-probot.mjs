// The baseline for intake: Probot's own middleware, and a handler that does nothing.
import { createServer } from 'node:http';
import { createNodeMiddleware, createProbot } from 'probot';

const app = (probot) => probot.on('issue_comment.created', () => {});
const server = createServer(await createNodeMiddleware(app, { probot: createProbot() }));
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
