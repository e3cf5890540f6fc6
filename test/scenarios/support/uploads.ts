import { request } from 'node:http';

/**
 * Posts a body but for its last byte. `sent` settles when the server has taken that much, or has hung up.
 * `status` is 'hung up' if it did so before its answer could be read.
 */
export function stalledUpload(url, body, headers = {}) {
  const upload = request(url, {
    method: 'POST',
    agent: false,
    headers: { 'content-type': 'application/json', 'content-length': body.length, ...headers },
  });
  const status = new Promise((resolve) => {
    upload.on('response', (answer) => resolve(answer.resume().statusCode));
    upload.on('error', () => resolve('hung up'));
  });
  const written = new Promise((resolve) => upload.write(body.subarray(0, -1), resolve));
  return {
    status,
    sent: Promise.race([written, status]),
    finish: () => upload.end(body.subarray(-1)) && status,
    abort: () => upload.destroy(),
  };
}
