// Judges a tool call's arguments. Older pi-ai closes cut JSON unasked and later
// pi-ai puts {} in its place, so only what was streamed shows that it was cut.

/** A `broken` call must not run. One that is `unsure` may have lost something, but all its values are whole. */
type RetryFiveFlaw = 'broken' | 'unsure'

function retryFiveParses(json: string): boolean {
  return retryFiveTry(() => JSON.parse(json)) !== undefined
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

/** Says what is wrong with a call, from its deltas and what the adapter finished it as. */
function retryFiveArguments(agent: object, id: string, streamed: string, finished: string): RetryFiveFlaw | undefined {
  if (streamed.trim() === '') return undefined
  if (streamed.trim() === '{' && finished === '{}') return 'unsure'
  if (finished === '{}') return /^([\s{}[\]]*|null|"")$/.test(streamed.trim()) ? undefined : 'broken'
  if (retryFiveParses(streamed)) return undefined
  if (!retryFiveParses(finished)) return 'broken'

  const { bare, rest } = retryFiveScan(streamed)
  // A number may have had more digits.
  const lacksOnlyItsBrace = !/\d$/.test(bare) && retryFiveParses(`${bare}}`)
  if (retryFiveTry(() => retryFivePrivate.isSentTwice(id))) {
    if (lacksOnlyItsBrace || retryFiveTry(() => retryFivePrivate.closesNoCalls(agent))) return undefined
    // A finished call that holds what no delta did was sent whole. Closing a cut one adds at most the end of a literal.
    const held = retryFiveLetters(/[a-z]$/.test(bare) ? finished.replace(/(true|false|null)[\]}]+$/, '') : finished)
    if (!retryFiveLetters(streamed).startsWith(held)) return undefined
  }
  if (lacksOnlyItsBrace) return 'unsure'
  if (!retryFiveParses(bare.replace(/,\s*(?=[\]}])/g, ''))) return 'broken'
  // The adapter took the first object, and the text goes on with another call or more values.
  return /^\s*[{,]\s*"/.test(rest) ? 'unsure' : undefined
}
