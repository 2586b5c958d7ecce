// Judges a reply that its adapter calls a success.

/** What is wrong with a reply. Some models never send more than a `tolerable` one. */
type RetryFiveFlaw = { failure: RetryFiveFailure, tolerable?: boolean }

/** Whether a call's arguments were cut: what was streamed is JSON left open, and the finished call has no more than that. */
function retryFiveCut(streamed: string, finished: string): boolean {
  const bare = streamed.replace(/"(?:[^"\\]+|\\.)*("|\\?$)/gs, (_, end) => end === '"' ? '' : '"')
  if (!/^\s*\{/.test(bare) || bare.split(/[[{]/).length <= bare.split(/[\]}]/).length) return false

  // pi-ai closes open JSON, or gives "{}". But in OpenAI Responses the rest may come with the finished call.
  const word = /[a-z]+$/.exec(bare)?.[0] ?? '.'
  const rest = ['true', 'false', 'null'].find(literal => literal.startsWith(word))?.slice(word.length) ?? ''
  const letters = (json: string) => json
    .replace(/\\(?:u([\da-f]{4})|[\\nrtbf])/gi, (_, code) => code ? String.fromCharCode(parseInt(code, 16)) : '')
    .replace(/[^\p{L}\p{N}]/gu, '')
  const [have, whole] = [letters(streamed + rest), letters(finished)]
  return whole === have || !whole.startsWith(have)
}

/** Follows one reply. */
function retryFiveReply() {
  const streamed = new Map<number, string>()
  const ids = new Set<string>()
  let said = false, reasoned = false, thought = false
  let broken: string | undefined

  return {
    /** Takes a chunk, and says whether it may go on. A broken call may not, since the log would not open with it. */
    admits(chunk: RetryFiveChunk): boolean {
      const part = chunk.type === 'block-end' ? chunk.block : chunk
      if (part.type === 'text' || part.type === 'text-delta') said ||= /\S/.test(part.text)
      else if (part.type === 'reasoning' || part.type === 'reasoning-delta') {
        thought = true
        reasoned ||= /\S/.test(part.text)
      } else if (part.type === 'usage') thought ||= Boolean(part.usage.reasoningTokens)
      else if (part.type === 'tool-call-delta') streamed.set(part.index, (streamed.get(part.index) ?? '') + part.argumentsDelta)
      else if (chunk.type === 'block-end' && part.type === 'tool-call') {
        // pi-ai joins two ids of OpenAI Responses with "|", present or not.
        if (!part.name || /^(undefined|null)?(\||$)/.test(part.id ?? '')) broken = 'a tool call with no id or no name'
        else if (ids.has(part.id)) broken = 'two tool calls with one id'
        else if (retryFiveCut(streamed.get(chunk.index) || part.arguments, part.arguments)) broken = 'a tool call that was cut short'
        streamed.delete(chunk.index)
        ids.add(part.id)
        return broken === undefined
      } else said ||= chunk.type === 'block-end'
      return true
    },

    /** Returns the reply's flaw, given the kind of its finish. */
    flaw(kind: string): RetryFiveFlaw | undefined {
      const flaw = (what: string, code: string, tolerable = false) => ({ failure: { message: `The model sent ${what}`, code }, tolerable })
      const called = ids.size + streamed.size > 0
      // The budget was spent on something, and DSH runs no call of such a reply.
      if (kind === 'max-tokens' && (said || thought || called)) return undefined
      if ([...streamed.values()].some(text => retryFiveCut(text, text))) broken = 'a tool call that was cut short'
      if (broken !== undefined) return flaw(broken, 'MALFORMED_RESPONSE')
      if (called) return undefined
      if (!said) return flaw(reasoned ? 'reasoning and no answer' : 'an empty reply', 'EMPTY_RESPONSE', reasoned)
      return kind === 'tool-calls' ? flaw('no tool call, though it announced one', 'EMPTY_RESPONSE', true) : undefined
    },
  }
}
