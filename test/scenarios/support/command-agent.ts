/**
 * One request to the scripted model, with the prompt. It counts the agent's starts, and lets a test act while
 * the agent waits. In bash, which the real CLIs need too, since `node` takes twenty times as long to start.
 */
const ASK_MODEL = String.raw`
export LC_ALL=C
IFS= read -rd "" text < "$HOME/prompt"
escape() { printf -v code "\\\\u%04x" "$1"; printf -v byte "\\$(($1 / 64))$(($1 / 8 % 8))$(($1 % 8))"; text=@{text//"$byte"/"$code"}; }
for n in 92 34 {1..31}; do escape $n; done
body="{\"model\":\"claude-opus-5-6\",\"max_tokens\":100,\"messages\":[{\"role\":\"user\",\"content\":\"$text\"}]}"
url=@{ANTHROPIC_BASE_URL#http://}/v1/messages; host=@{url%%/*}
exec 9<> "/dev/tcp/@{host%:*}/@{host##*:}" || exit
printf "%s\r\n" "POST /@{url#*/} HTTP/1.1" "host: $host" "connection: close" "x-api-key: $ANTHROPIC_API_KEY" \
  "content-type: application/json" "content-length: @{#body}" "" >&9
printf %s "$body" >&9
IFS= read -rd "" answer <&9
[[ $answer == "HTTP/1.1 200 "* ]] || { echo "$answer" >&2; exit 1; }
`.replaceAll('@{', '${');

/** The `command` agent of the scenarios gives the model its prompt, then runs the first shell block in it. */
export const RUNNER_COMMAND = `set -e; cat > "$HOME/prompt"; ask_model() { bash -c '${ASK_MODEL}' < /dev/null; }; ask_model
sed -n '/^\`\`\`sh$/,/^\`\`\`$/{p;/^\`\`\`$/q}' "$HOME/prompt" | sed '1d;$d' > "$HOME/script"; . "$HOME/script"`;
