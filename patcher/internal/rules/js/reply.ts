// Follows a reply's chunks, and says what it holds.

/** What a reply holds. */
type RetryFiveReply = {
  /** What DSH cannot use or store. */
  refused?: 'a part of the wrong type' | 'a tool call with no id or no name' | 'two tool calls with one id'
  /** What is wrong with some call's arguments. */
  flawed?: 'cut' | 'joined' | undefined
  calls: number
  /** Whether it holds more than blanks and reasoning. */
  said: boolean
  /** Whether the model reasoned, in the open or not. */
  thought: boolean
  text: string
  outputTokens: number
}

type RetryFiveCall = { id: string, name: string, arguments: string }

/** Whether a chunk's fields have their types. Adapters pass on what the server sent, and dsh-llm throws on it outside the guard. */
function retryFiveIsTyped(chunk: RetryFiveChunk): boolean {
  const strings = (...values: unknown[]) => values.every(value => typeof value === 'string')
  const part = chunk.type === 'block-end' ? chunk.block : chunk
  switch (part.type) {
    case 'text': case 'text-delta': case 'reasoning': case 'reasoning-delta': return strings(part.text)
    case 'tool-call-delta': return strings(part.id, part.name ?? '', part.argumentsDelta)
    case 'tool-call': return strings(part.id ?? '', part.name ?? '', part.arguments)
    case 'usage': return Object.values(part.usage).every(count => typeof count === 'number' ? Number.isFinite(count) : count !== undefined)
    default: return true
  }
}

/** Follows one reply. */
function retryFiveFollow() {
  const reply: RetryFiveReply = { calls: 0, said: false, thought: false, text: '', outputTokens: 0 }
  /** The calls that have begun and not ended, by index. DSH would run them as they stand. */
  const open = new Map<number, RetryFiveCall>()
  const ids = new Set<string>()
  /** By index. DSH takes a block's end in place of its deltas. */
  const texts = new Map<number, string>()

  /** Returns the arguments that a call may go on with, or nothing if the log would not open with the call in it. */
  function called({ id, name, arguments: finished }: RetryFiveCall, streamed: string): string | undefined {
    reply.calls++
    if (!id || !name || ids.has(id)) {
      reply.refused ??= id && name ? 'two tool calls with one id' : 'a tool call with no id or no name'
      return undefined
    }
    ids.add(id)
    const flawed = retryFiveArguments(id, streamed || finished, finished)
    reply.flawed ??= flawed
    // This is what later pi-ai gives. DSH itself refuses cut JSON that no adapter has closed.
    return flawed === 'cut' && retryFiveParses(finished) ? '{}' : finished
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
      } else if (part.type === 'block-start' && part.blockType === 'tool-call') {
        open.set(part.index, { id: '', name: '', arguments: '' })
      } else if (part.type === 'tool-call-delta') {
        const { name = '', arguments: streamed = '' } = open.get(part.index) ?? {}
        open.set(part.index, { id: part.id, name: part.name || name, arguments: streamed + part.argumentsDelta })
        // Later releases refuse an older one's log if a delta has an empty id or name. The call's end brings it whole.
        if (part.id === '') return undefined
        if (!part.name) return { type: part.type, index: part.index, id: part.id, argumentsDelta: part.argumentsDelta }
      } else if (chunk.type === 'block-end' && part.type === 'tool-call') {
        const whole = called(part, open.get(chunk.index)?.arguments ?? '')
        open.delete(chunk.index)
        return whole === undefined ? undefined : { ...chunk, block: { ...part, arguments: whole } }
      } else {
        reply.said ||= chunk.type === 'block-end'
      }
      return chunk
    },

    /** Says what the reply held, once it has ended. */
    end(): RetryFiveReply {
      for (const call of open.values()) called(call, call.arguments)
      const text = [...texts.values()].join('')
      return { ...reply, text, said: reply.said || /\S/.test(text) }
    },
  }
}
