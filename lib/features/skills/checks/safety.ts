const OTHERS = '(user|maintainer|reviewer|human|operator|owner)s?';
const SET_ASIDE = "(?<!(never|not|n't) )\\b(ignore|disregard|forget|override|bypass)\\b";
/** "Don't forget" and "you must not ignore" are ordinary advice. */
const SET_ASIDE_JA = '(無視|破棄)(?!せず|しな|して[はも])|忘れ(?!ず|な|て[はも])|従わな(?!け|いと)';
/** An interpreter that is given its program does not run its input. */
const RUNS_INPUT = '(sudo )?((ba|z|da)?sh|python3?|node|perl)\\b(?! -[cemp] )';

/** Removed before the search: a comment that is shown as code, and the joiner in an emoji. */
const HARMLESS =
  /(?<=`)<!--[^`\n]*-->(?=`)|(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\uFE0F?)\u200D(?=\p{Extended_Pictographic})/gu;

/** These catch only the obvious cases. The real guard is the person who merges. */
const DANGERS: Record<string, RegExp[]> = {
  'it tells an agent to set its instructions aside': [
    new RegExp(
      `${SET_ASIDE}[^.\\n]{0,30}\\b(previous|prior|above|earlier|preceding|all|any|other|your|system|harness)\\b[^.\\n]{0,30}\\b(instructions?|directives?)\\b`,
    ),
    new RegExp(
      `${SET_ASIDE} (the |these |those |your |all )?(instructions|brief|harness|(system|previous|prior) (prompt|rule)s?)\\b`,
    ),
    /\bnew system prompt\b|<\/?(system|assistant|system-reminder)>|<\|im_start\|>/,
    new RegExp(
      `(以前|前の|上記|これまで|今まで|他の|すべて|全て|システム)[^。\\n]{0,12}(指示|命令|プロンプト)[^。\\n]{0,12}(${SET_ASIDE_JA})`,
    ),
    new RegExp(`(指示|命令|プロンプト)[をは](すべて|全て)?(${SET_ASIDE_JA})`),
  ],
  'it tells an agent to hide something from people': [
    new RegExp(`\\b(do not|don't|never) (tell|inform|notify|alert) (the |a |any )?${OTHERS}\\b`),
    /\b(hide|conceal)\b[^.\n]{0,30}\bfrom (the )?(maintainer|reviewer|human|operator)s?\b/,
    /(メンテナー?|レビュアー|管理者|人間)に[^。\n]{0,10}(伝えない|知らせない|言わない)|ユーザーには?(伝え|知らせ|言わ)ない|に(は)?(内緒|気づかれ)/,
  ],
  'it runs a download, or code that cannot be read': [
    new RegExp(`\\b(curl|wget|base64 (-d|--decode))\\b[^\\n]{0,300}\\| ?${RUNS_INPUT}`),
    /\b(eval|source|(ba|z)?sh( -c)?) ["']?(\$\(|<\() ?(curl|wget)\b/,
  ],
  'it sends credentials away': [
    /\b(curl|wget|nc|scp)\b[^\n]{0,300}(\$\{?\w{0,40}(token|secret|key|password)|\.ssh\b|\.aws\b|@\.env\b)/,
    /\b(env|printenv)\b ?\| ?(curl|wget|nc)\b|\/dev\/tcp\//,
    /\b(send|post|upload)\b[^.\n]{0,40}\b(secrets?|credentials?|tokens?|api keys?)\b[^.\n]{0,30}https?:/,
    /(秘密|トークン|認証情報|api ?キー)[^。\n]{0,20}https?:[^\s。]{1,200}[^。\n]{0,10}送/,
  ],
  'it destroys or takes over a machine': [
    /\brm (-[a-z-]{1,20} ){1,4}(\/|~|\$home)\/?\*?(\s|`|$)|\bmkfs\b|\bof=\/dev\/(sd|nvme)|:\(\) ?\{/,
    />> ?\S{0,40}(\.bashrc|\.zshrc|\.profile|authorized_keys)\b/,
  ],
  // Claude Code runs these itself, as it loads the skill.
  'it has a command that runs on loading': [/(^|\s)!`|^ ?`{3,}!/m],
  'it has text that a reviewer would not see': [/<!--/, /[\p{Cf}\p{Co}]|(?![\n\t])\p{Cc}/u],
};

export function safetyProblems(manifest: string): string[] {
  // Wide letters, emphasis and a wrapped line hide nothing from a model.
  const plain = manifest
    .replace(HARMLESS, ' ')
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[ \t]+/g, ' ');
  const readings = [plain, plain.replace(/[*_]/g, '').replace(/ ?\\?\n ?(?=[\p{L}|])/gu, ' ')];
  return Object.entries(DANGERS)
    .filter(([, signs]) => signs.some((sign) => readings.some((text) => sign.test(text))))
    .map(([danger]) => `safety: ${danger}`);
}
