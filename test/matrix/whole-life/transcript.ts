/** The worked example of the manual, written as the scenario goes. */
export class Transcript {
  #parts = [];

  add(...markdown) {
    this.#parts.push(...markdown);
  }

  /** Something that stands on GitHub, as a quote under its caption. */
  show(caption, body) {
    const shown = body.replace(/<!--.*?-->\n?/gs, '').replace(/^#+ (.*)/gm, '**$1**');
    this.add(
      `${caption}:`,
      shown
        .trim()
        .replace(/\n{3,}/g, '\n\n')
        .replace(/^/gm, '> ')
        .replace(/ +$/gm, ''),
    );
  }

  /** Without what differs from one run or runner to the next. */
  toString() {
    const commits = [];
    const numbered = (sha) => {
      const short = sha.slice(0, 7);
      if (!commits.includes(short)) commits.push(short);
      return String(commits.indexOf(short) + 1).repeat(7);
    };
    return `${this.#parts.join('\n\n')}\n`
      .replace(/^> (\| Verification \|.*\n.*\n.*|\*\*Receipt:.*|<sub>.*)\n(>\n)?/gm, '')
      .replace(/^>\n\n/gm, '\n')
      .replace(/\[([^\]\n]+)\]\(http:[^)]+\)/g, '$1')
      .replace(/, in \d+ s:/g, ':')
      .replace(/<\d+\+\S+>/g, '<…>')
      .replace(/\b(int|run)_[\w-]+/g, '$1_…')
      .replace(/\b[0-9a-f]{7}(?:[0-9a-f]{33})?\b/g, numbered);
  }
}
