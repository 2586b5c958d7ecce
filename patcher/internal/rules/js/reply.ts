// Judges a reply that its adapter calls a success.

/** What is wrong with a reply. Some models never send more than a `tolerable` one. */
type RetryFiveFlaw = { failure: RetryFiveFailure, tolerable?: boolean }

type RetryFiveCall = { id?: string | undefined, name?: string | undefined, arguments: string }

/** Says how a call's finished arguments fall short of being whole, given what was streamed. Adapters mend them unasked. */
function retryFiveArguments(streamed: string, finished: string): string | undefined {
  const bare = streamed.replace(/"(?:[^"\\]+|\\.)*("|\\?$)/gs, (_, end) => end === '"' ? '' : '"')
  const letters = (json: string) => json
    .replace(/\\(?:u([\da-f]{4})|[\\nrtbf])/gi, (_, code) => code ? String.fromCharCode(parseInt(code, 16)) : '')
    .replace(/[^\p{L}\p{N}]/gu, '')
  if (!/^\s*\{/.test(bare)) return undefined

  // pi-ai joins the calls that share an id, and keeps the first or none. A mere repeat loses nothing.
  if (/\}\s*\{/.test(bare) && letters(streamed).replaceAll(letters(finished), '') !== '') return 'two tool calls with one id'
  if (bare.split(/[[{]/).length <= bare.split(/[\]}]/).length) return undefined

  // pi-ai closes open JSON, or gives "{}". But in OpenAI Responses the rest may come with the finished call.
  const word = /[a-z]+$/.exec(bare)?.[0] ?? '.'
  const rest = ['true', 'false', 'null'].find(literal => literal.startsWith(word))?.slice(word.length) ?? ''
  const [have, whole] = [letters(streamed + rest), letters(finished)]
  return whole !== have && whole.startsWith(have) ? undefined : 'a tool call that was cut short'
}

/** Follows one reply. */
function retryFiveReply() {
  /** The calls that have begun and not ended, by index. DSH would run them as they stand. */
  const open = new Map<number, RetryFiveCall>()
  const ids = new Set<string>()
  let said = false, reasoned = false, thought = false
  let broken: string | undefined

  function judge({ id = '', name, arguments: finished }: RetryFiveCall, streamed?: string): void {
    // pi-ai joins two ids of OpenAI Responses with "|", present or not.
    if (!name || /^(undefined|null)?(\||$)/.test(id)) broken = 'a tool call with no id or no name'
    broken ??= ids.has(id) ? 'two tool calls with one id' : retryFiveArguments(streamed || finished, finished)
    ids.add(id)
  }

  return {
    /** Takes a chunk, and says whether it may go on. A broken call may not, since the log would not open with it. */
    admits(chunk: RetryFiveChunk): boolean {
      const part = chunk.type === 'block-end' ? chunk.block : chunk
      if (part.type === 'text' || part.type === 'text-delta') {
        said ||= /\S/.test(part.text)
      } else if (part.type === 'reasoning' || part.type === 'reasoning-delta') {
        thought = true
        reasoned ||= /\S/.test(part.text)
      } else if (part.type === 'usage') {
        // Some providers hide their reasoning, and only bill it.
        thought ||= Boolean(part.usage.reasoningTokens) || part.usage.outputTokens >= 256
      } else if (part.type === 'block-start' && part.blockType === 'tool-call') {
        open.set(part.index, { arguments: '' })
      } else if (part.type === 'tool-call-delta') {
        const call = open.get(part.index)
        open.set(part.index, { id: part.id, name: part.name || call?.name, arguments: (call?.arguments ?? '') + part.argumentsDelta })
      } else if (chunk.type === 'block-end' && part.type === 'tool-call') {
        judge(part, open.get(chunk.index)?.arguments)
        open.delete(chunk.index)
        return broken === undefined
      } else {
        said ||= chunk.type === 'block-end'
      }
      return true
    },

    /** Returns the reply's flaw, given the kind of its finish. */
    flaw(kind: string): RetryFiveFlaw | undefined {
      const flaw = (what: string, code: string, tolerable = false) => ({ failure: { message: `The model sent ${what}`, code }, tolerable })
      for (const call of open.values()) judge(call)
      // The budget was spent on something, and DSH runs no call of such a reply.
      if (kind === 'max-tokens' && (said || thought || ids.size > 0)) return undefined
      if (broken !== undefined) return flaw(broken, 'MALFORMED_RESPONSE')
      if (ids.size > 0) return undefined
      if (!said) return flaw(reasoned ? 'reasoning and no answer' : 'an empty reply', 'EMPTY_RESPONSE', reasoned)
      return kind === 'tool-calls' ? flaw('no tool call, though it announced one', 'EMPTY_RESPONSE', true) : undefined
    },
  }
}
