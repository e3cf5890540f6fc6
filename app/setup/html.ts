type Content = Html | string | false | undefined | readonly Content[];

export class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

/** Markup in which every value is escaped, unless it is markup itself. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(String.raw({ raw: parts }, ...values.map(render)));
}

function render(content: Content): string {
  if (!content) return '';
  if (content instanceof Html) return content.markup;
  if (typeof content !== 'string') return content.map(render).join('');
  return content.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
