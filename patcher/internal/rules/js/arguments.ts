// Judges a tool call's arguments. Older pi-ai closes cut JSON unasked, so only
// what was streamed shows that it was cut.

function retryFiveParses(json: string): boolean {
  try {
    JSON.parse(json)
    return true
  } catch {
    return false
  }
}

/** Returns the first JSON value of a text with its strings emptied, since adapters mend those, and the text after it. */
function retryFiveScan(text: string): { bare: string, rest: string } {
  let bare = '', depth = 0, quoted = false, at = 0
  while (at < text.length) {
    const char = text.charAt(at++)
    if (char === '"') quoted = !quoted
    if (char === '"' || !quoted) bare += char
    if (quoted && char === '\\') at++
    if (!quoted && '{['.includes(char)) depth++
    if (!quoted && '}]'.includes(char) && --depth === 0) break
  }
  return { bare, rest: text.slice(at) }
}

/** Returns the letters and digits of some JSON, however it spells its escapes and numbers. */
function retryFiveLetters(json: string): string {
  return json
    .replace(/\\(?:u([\da-f]{0,4})|[\\nrtbf])/gi, (_, code) => code?.length === 4 ? String.fromCharCode(parseInt(code, 16)) : '')
    .replace(/\d+(\.\d+)?(e[+-]?\d+)?/gi, number => String(Number(number)))
    .replace(/[^\p{L}\p{N}]/gu, '')
}

/** Says whether a call's arguments were `cut`, so that a value is short or missing, or have more `joined` to them. */
function retryFiveArguments(id: string, streamed: string, finished: string): 'cut' | 'joined' | undefined {
  if (streamed.trim() === '' || retryFiveParses(streamed)) return undefined
  const { bare, rest } = retryFiveScan(streamed)
  if (retryFivePrivate.isSentTwice(id)) {
    // A finished call that holds what no delta did was sent whole. Closing a cut one adds at most the end of a literal.
    const held = retryFiveLetters(/[a-z]$/.test(bare) ? finished.replace(/(true|false|null)[\]}]+$/, '') : finished)
    if (!retryFiveLetters(streamed).startsWith(held)) return undefined
  }
  if (!retryFiveParses(bare.replace(/,\s*(?=[\]}])/g, ''))) return 'cut'
  return rest.trim() === '' ? undefined : 'joined'
}
