export const PLAN_STYLE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --faint: #59636e; --line: #d1d9e0; --panel: #f6f8fa; --accent: #0a5cc2; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --ink: #e6edf3; --faint: #9ba5b0; --line: #343c46; --panel: #171d26; --accent: #79b8ff; }
}
body { margin: 0; background: var(--page); color: var(--ink); font: 16px/1.6 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 50rem; margin: 0 auto; padding: 2.5rem 1.25rem 4rem; }
h1 { margin: .25rem 0 1.5rem; font-size: 1.75rem; line-height: 1.25; }
h2 { margin: 2.25rem 0 .75rem; padding-bottom: .3rem; border-bottom: 1px solid var(--line); font-size: 1.2rem; }
header p { margin: 0; color: var(--accent); font-weight: 600; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .3rem 1.25rem; margin: 0; padding: 1rem 1.25rem; border: 1px solid var(--line); border-radius: .5rem; background: var(--panel); font-size: .925rem; }
dt, th, footer, .note { color: var(--faint); }
dd { margin: 0; }
code { font: .875em ui-monospace, monospace; }
section code { padding: .1em .35em; border-radius: .25rem; background: var(--panel); }
pre { padding: .75rem 1rem; border-radius: .5rem; background: var(--panel); white-space: pre-wrap; }
pre code { padding: 0; }
blockquote { margin: 0; padding-left: 1rem; border-left: 3px solid var(--line); }
ol, ul { padding-left: 1.75rem; }
li { margin: .3rem 0; }
li > p { margin: 0; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; }
th, td { padding: .45rem .75rem .45rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { font-size: .875rem; }
th:first-child { width: 42%; }
footer { margin-top: 3rem; font-size: .875rem; }
@media (max-width: 30rem) { dl { grid-template-columns: 1fr; gap: 0; } dd { margin-bottom: .5rem; } }
`;
