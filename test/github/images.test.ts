import nock from 'nock';
import { describe, expect, test } from 'vitest';
import { isAttachment } from '../../lib/infra/github/attachments.ts';
import { webUrlOf } from '../../lib/infra/github/http/octokit.ts';
import { connect, REF, stalledHost, withMockGitHub } from './mock-github.ts';

withMockGitHub();

describe('the host rule', () => {
  const cloud = new URL('https://github.com');
  const server = new URL('https://git.acme.test');

  test.each([
    [cloud, 'https://github.com/user-attachments/assets/0b-7a'],
    [cloud, 'https://github.com/acme/widgets/assets/12/0b-7a'],
    [cloud, 'https://user-images.githubusercontent.com/1/2.png'],
    [cloud, 'https://private-user-images.githubusercontent.com/1/2.png?jwt=a'],
    [cloud, 'https://github-production-user-asset-6210df.s3.amazonaws.com/1/2.png?X-Amz-Expires=300'],
    [server, 'https://git.acme.test/user-attachments/assets/0b-7a'],
    [server, 'https://git.acme.test/storage/user/5/files/0b-7a'],
    [server, 'https://media.git.acme.test/user/5/files/0b-7a?token=a'],
  ])('%s hosts %s', (web, address) => expect(isAttachment(address, web)).toBe(true));

  test.each([
    [cloud, 'https://camo.githubusercontent.com/ab/cd'],
    [cloud, 'https://raw.githubusercontent.com/acme/widgets/main/a.png'],
    [cloud, 'https://github.com/acme/widgets/raw/main/a.png'],
    [cloud, 'https://github.com/user-attachments/assets/../../login'],
    [cloud, 'https://github.com/user-attachments/assets/..%2F..%2Flogin'],
    [cloud, 'http://github.com/user-attachments/assets/0b-7a'],
    [cloud, 'https://github.com:8443/user-attachments/assets/0b-7a'],
    [cloud, 'https://github.com.elsewhere.test/user-attachments/assets/0b-7a'],
    [cloud, 'https://github.com@elsewhere.test/user-attachments/assets/0b-7a'],
    [cloud, 'https://name:word@github.com/user-attachments/assets/0b-7a'],
    [cloud, 'https://github-production-user-asset-other.s3.amazonaws.com/1/2.png'],
    [cloud, 'blob:https://user-images.githubusercontent.com/1'],
    [cloud, 'data:image/png;base64,AAAA'],
    [cloud, '/user-attachments/assets/0b-7a'],
    [server, 'https://git.acme.test/api/v3/user'],
    [server, 'https://other.git.acme.test/user/5/files/0b-7a'],
    [server, 'https://user-images.githubusercontent.com/1/2.png'],
  ])('%s does not host %s', (web, address) => expect(isAttachment(address, web)).toBe(false));

  test.each([
    ['https://api.github.com', 'https://github.com/'],
    ['https://api.acme.test:8443/api/v3', 'https://api.acme.test:8443/'],
  ])('the API at %s belongs to %s', (apiUrl, web) => expect(webUrlOf({ apiUrl }).href).toBe(web));
});

describe('downloads', () => {
  const WEB = 'https://github.test';
  const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
  const JPEG = Buffer.from('ffd8ffe000104a4649460001', 'hex');
  const GIF = Buffer.from('GIF89a\x01\0\x01\0');
  const WEBP = Buffer.from('RIFF\x1a\0\0\0WEBPVP8L');

  const path = (name) => `/user-attachments/assets/${name}`;
  const img = (name) => `<img alt="a > b" src="${WEB}${path(name)}">`;
  const serve = (name) => nock(WEB, { badheaders: ['authorization'] }).get(path(name));
  const images = (html, options = {}) => connect(options).repository(REF).images(html);

  test('the bytes tell the type, and a bad image spoils no other', async () => {
    serve('a').reply(200, GIF, { 'content-type': 'image/png' });
    serve('b').reply(404);
    serve('c.png').reply(200, JPEG);
    serve('d').reply(200, WEBP);
    serve('e.png').reply(200, '<svg/>');
    serve('f').reply(200, 'RIFF\x1a\0\0\0WAVEfmt ');
    serve('g').replyWithError('socket hang up');
    const elsewhere = `<img src="https://camo.test/a" data-canonical-src="${WEB}${path('x')}">`;
    expect(await images([img('a') + elsewhere, ...['b', 'c.png', 'd', 'e.png', 'f', 'g'].map(img)])).toEqual({
      images: [
        { extension: 'gif', bytes: GIF },
        { extension: 'jpg', bytes: JPEG },
        { extension: 'webp', bytes: WEBP },
      ],
      skipped: [
        'image 2 is not on GitHub',
        'image 3 could not be downloaded (404)',
        'image 6 is not a PNG, JPEG, GIF or WebP',
        'image 7 is not a PNG, JPEG, GIF or WebP',
        'image 8 could not be downloaded (connection failed)',
      ],
    });
  });

  test('emoji, commented-out and quoted tags, and a repeat under a new signature are no images', async () => {
    serve('a?jwt=1&v=2').reply(200, PNG);
    const html = [
      `<img class="emoji" src="https://assets.test/octocat.png"><code>&lt;img src="x"&gt;</code><!-- ${img('b')}`,
      img('a?jwt=1&amp;v=2'),
      img('a?jwt=2'),
    ];
    expect(await images(html)).toEqual({ images: [{ extension: 'png', bytes: PNG }], skipped: [] });
  });

  test("a redirect is followed only to GitHub's storage, and not for ever", async () => {
    serve('a').reply(302, '', { location: '/storage/user/5/files/a' });
    nock(WEB).get('/storage/user/5/files/a').reply(200, PNG);
    serve('b').reply(302, '', { location: 'https://elsewhere.test/b' });
    serve('c')
      .times(4)
      .reply(302, '', { location: path('c') });
    expect(await images(['a', 'b', 'c'].map(img))).toEqual({
      images: [{ extension: 'png', bytes: PNG }],
      skipped: [
        'image 2 could not be downloaded (redirected to a sign-in page or another site)',
        'image 3 could not be downloaded (too many redirects)',
      ],
    });
  });

  test('3.5 MB is the largest', async () => {
    serve('a').reply(200, Buffer.concat([PNG], 3_500_000));
    serve('b').reply(200, Buffer.concat([PNG], 3_500_001));
    const result = await images(['a', 'b'].map(img));
    expect(result.images.map(({ bytes }) => bytes.length)).toEqual([3_500_000]);
    expect(result.skipped).toEqual(['image 2 is larger than 3.5 MB']);
  });

  test('a ninth is not fetched', async () => {
    for (const name of 'abcdefgh') serve(name).reply(200, PNG);
    const result = await images([...'abcdefghi'].map(img));
    expect(result.images).toHaveLength(8);
    expect(result.skipped).toEqual(['image 9 is past the limit of 8 images']);
  });

  test('one that stops halfway meets the deadline', async () => {
    const host = await stalledHost((response) => response.write(PNG));
    const html = [`<img src="http://${host}${path('a')}">`];
    expect(await images(html, { apiUrl: `http://${host}/api/v3`, deadlineMs: 300 })).toEqual({
      images: [],
      skipped: ['image 1 could not be downloaded (too slow)'],
    });
  });
});
