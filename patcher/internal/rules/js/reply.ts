// Follows a reply's chunks, and says what it holds.

/** What a reply holds. */
type RetryFiveReply = {
  /** What DSH cannot use or store. */
  refused?: 'a part of the wrong type' | 'a tool call with no id' | 'two tool calls with one id'
  /** What is wrong with some call that DSH can store. */
  flawed?: 'a tool call with no name' | 'a tool call whose arguments are cut or are no JSON'
  calls: number
  /** Whether it holds more than blanks and reasoning. */
  said: boolean
  /** Whether the model reasoned, in the open or not. */
  thought: boolean
  text: string
  outputTokens: number
}

type RetryFiveCall = { id: string, name: string, arguments: string }

/** What a call with no name goes on as. DSH tells the model that there is no such tool, and every release opens the log. */
const retryFiveUnnamed = 'unnamed_tool'

function retryFiveName(name: unknown): string | undefined {
  return typeof name === 'string' && name !== '' ? name : undefined
}

/** Whether a chunk's fields have their types. Adapters pass on what the server sent, and dsh-llm throws on it outside the guard. */
function retryFiveIsTyped(chunk: RetryFiveChunk): boolean {
  const strings = (...values: unknown[]) => values.every(value => typeof value === 'string')
  const part = chunk.type === 'block-end' ? chunk.block : chunk
  switch (part.type) {
    case 'text': case 'text-delta': case 'reasoning': case 'reasoning-delta': return strings(part.text)
    case 'tool-call-delta': return strings(part.id, part.argumentsDelta)
    case 'tool-call': return strings(part.id ?? '', part.arguments)
    default: return true
  }
}

/** Follows one reply. */
function retryFiveFollow(agent: object) {
  const reply: RetryFiveReply = { calls: 0, said: false, thought: false, text: '', outputTokens: 0 }
  /** The calls that have begun and not ended, by index. DSH would run them as they stand. */
  const open = new Map<number, RetryFiveCall>()
  const ids = new Set<string>()
  /** By index. DSH takes a block's end in place of its deltas. */
  const texts = new Map<number, string>()

  /** Returns a call as it may go on, or nothing if the log would not open with it. */
  function called({ id, name, arguments: finished }: RetryFiveCall, streamed: string): RetryFiveCall | undefined {
    reply.calls++
    if (!id || ids.has(id)) {
      reply.refused ??= id ? 'two tool calls with one id' : 'a tool call with no id'
      return undefined
    }
    ids.add(id)
    name = retryFiveName(name) ?? retryFiveUnnamed
    const flaw = retryFiveArguments(agent, id, streamed, finished)
    if (flaw) reply.flawed ??= 'a tool call whose arguments are cut or are no JSON'
    if (name === retryFiveUnnamed) reply.flawed ??= 'a tool call with no name'
    if (flaw === 'broken') retryFiveNoteBroken(agent, id)
    // The log gets the text that the model sent, on which no tool runs.
    return { id, name, arguments: flaw === 'broken' ? streamed : finished }
  }

  return {
    /** Takes a chunk, and returns what may go on to DSH in its place. */
    admit(chunk: RetryFiveChunk): RetryFiveChunk | undefined {
      if (!retryFiveIsTyped(chunk)) {
        reply.refused = 'a part of the wrong type'
        return undefined
      }
      const part = chunk.type === 'block-end' ? chunk.block : chunk
      if (part.type === 'text-delta') {
        texts.set(part.index, (texts.get(part.index) ?? '') + part.text)
      } else if (chunk.type === 'block-end' && part.type === 'text') {
        texts.set(chunk.index, part.text)
      } else if (part.type === 'reasoning' || part.type === 'reasoning-delta') {
        reply.thought = true
      } else if (part.type === 'usage') {
        reply.outputTokens = part.usage.outputTokens
        // Some providers hide their reasoning, and only bill it.
        reply.thought ||= Boolean(part.usage.reasoningTokens) || part.usage.outputTokens >= 256
        // DSH does without a count, but with a garbled one the log may not be saved, or not open in a later release.
        if (!Object.values(part.usage).every(n => Number.isSafeInteger(n) && n >= 0)) return undefined
      } else if (part.type === 'block-start' && part.blockType === 'tool-call') {
        open.set(part.index, { id: '', name: '', arguments: '' })
      } else if (part.type === 'tool-call-delta') {
        const before = open.get(part.index)
        const name = retryFiveName(part.name) ?? retryFiveName(before?.name) ?? retryFiveUnnamed
        open.set(part.index, { id: part.id, name, arguments: (before?.arguments ?? '') + part.argumentsDelta })
        // Later releases refuse an older one's log if a delta has an empty id or name. The call's end brings it whole.
        if (part.id === '') return undefined
        if (part.name !== name && (part.name !== undefined || name !== before?.name)) return { ...part, name }
      } else if (chunk.type === 'block-end' && part.type === 'tool-call') {
        const call = called(part, open.get(chunk.index)?.arguments || part.arguments)
        open.delete(chunk.index)
        return call && { ...chunk, block: { ...part, ...call, id: part.id } }
      } else {
        reply.said ||= chunk.type === 'block-end'
      }
      return chunk
    },

    /** Returns an end for each call that only began. DSH would log it with no name, under an id of this form. */
    emptyCalls(): RetryFiveChunk[] {
      return [...open].filter(([, { name }]) => name === '').map(([index]) =>
        ({ type: 'block-end', index, block: { type: 'tool-call', id: `call-${index}`, name: '', arguments: '' } }) as RetryFiveChunk)
    },

    /** Says what the reply held, once it has ended. */
    end(): RetryFiveReply {
      for (const call of open.values()) called(call, call.arguments)
      const text = [...texts.values()].join('')
      return { ...reply, text, said: reply.said || /\S/.test(text) }
    },
  }
}
