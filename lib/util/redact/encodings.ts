/** Where `base64` and MIME break their lines. */
const BASE64_LINE = /.{76}(?!$)/g;

/** Each form in which a tool may print or store a secret, itself first. */
export function encodings(secret: string): string[] {
  const inBase64 = [0, 1, 2].map((shift) => base64After(shift, secret));
  const inUrl = encodeURIComponent(secret);
  const forms = [
    secret,
    JSON.stringify(secret).slice(1, -1),
    inUrl,
    // As Python and Go write it, and as a form does.
    inUrl.replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`),
    new URLSearchParams([['', secret]]).toString().slice(1),
    ...inBase64,
    ...inBase64.map((text) => text.replaceAll('+', '-').replaceAll('/', '_')),
    base64After(0, secret).replace(BASE64_LINE, '$&\n'),
  ];
  return [...new Set(forms)];
}

/** As in a Basic header, a secret reads differently after each of three lengths of text. */
function base64After(shift: number, secret: string): string {
  const bytes = Buffer.from(' '.repeat(shift) + secret);
  return bytes.toString('base64').slice(Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3));
}
