// Follows a reply's chunks, and says what it holds.

import { flawOf } from './arguments.ts'
import type { Chunk, ModelRequest } from './dsh.ts'
import { callIds } from './ids.ts'
import { noteBroken } from './refusal.ts'

/** What a reply holds. */
export type Reply = {
  /** What DSH cannot use or store. */
  refused?: 'a part of the wrong type' | 'one tool call twice'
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

type Call = { id: string, name: string, arguments: string }

/** What a call with no name goes on as. DSH tells the model that there is no such tool, and the log still opens. */
const UNNAMED = 'unnamed_tool'

function nameOf(name: unknown): string | undefined {
  return typeof name === 'string' && name !== '' ? name : undefined
}

/** Whether a chunk's fields have their types. Adapters pass on what the server sent, and dsh-llm would throw on it. */
function isTyped(chunk: Chunk): boolean {
  const strings = (...values: unknown[]) => values.every(value => typeof value === 'string')
  const part = chunk.type === 'block-end' ? chunk.block : chunk
  switch (part.type) {
    case 'text': case 'text-delta': case 'reasoning': case 'reasoning-delta': return strings(part.text)
    case 'tool-call-delta': return strings(part.id ?? '', part.argumentsDelta)
    case 'tool-call': return strings(part.id ?? '', part.arguments)
    default: return true
  }
}

/** Whether the request offers a tool of this name that has no parameters. */
function takesNothing({ tools }: ModelRequest, name: string): boolean {
  const schema = tools?.find(tool => tool.name === name)?.parameters
  const allowsValues = ([key, value]: [string, unknown]) => key === 'properties'
    ? Object.keys(Object(value)).length > 0
    : value !== false && !['type', 'required', 'title', 'description', '$schema'].includes(key)
  return schema !== undefined && !Object.entries(schema).some(allowsValues)
}

/** Follows one reply. */
export function followReply(agent: object, request: ModelRequest) {
  const reply: Reply = { calls: 0, said: false, thought: false, text: '', outputTokens: 0 }
  /** The calls that have begun and not ended, by index. DSH would run them as they stand. */
  const open = new Map<number, Call>()
  const idFor = callIds()
  /** By index. DSH takes a block's end in place of its deltas. */
  const texts = new Map<number, string>()

  /** Returns a call as it may go on, or nothing if it has come before. */
  function called({ id: given, name, arguments: finished }: Call, streamed: string): Call | undefined {
    reply.calls++
    name = nameOf(name) ?? UNNAMED
    const id = idFor(given, name, finished)
    if (id === undefined) {
      reply.refused ??= 'one tool call twice'
      return undefined
    }
    const flaw = flawOf(agent, given ?? '', streamed, finished, takesNothing(request, name))
    if (flaw === 'broken' || flaw === 'unsure') reply.flawed ??= 'a tool call whose arguments are cut or are no JSON'
    if (name === UNNAMED) reply.flawed ??= 'a tool call with no name'
    if (flaw === 'broken') noteBroken(agent, id)
    // Of a broken call, the log gets the text that the model sent, on which no tool runs.
    return { id, name, arguments: flaw === 'broken' ? streamed : flaw === 'empty' ? '{}' : finished }
  }

  /** Takes a chunk, and returns what may go on to DSH in its place. */
  function admit(chunk: Chunk): Chunk | undefined {
    if (!isTyped(chunk)) {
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
      const name = nameOf(part.name) ?? nameOf(before?.name) ?? UNNAMED
      const id = part.id || (before?.id ?? '')
      open.set(part.index, { id, name, arguments: (before?.arguments ?? '') + part.argumentsDelta })
      // Later releases refuse an older one's log if a delta has an empty id or name. The call's end brings it whole.
      if (!part.id) return undefined
      if (part.name !== name && (part.name !== undefined || name !== before?.name)) return { ...part, name }
    } else if (chunk.type === 'block-end' && part.type === 'tool-call') {
      const call = called(part, open.get(chunk.index)?.arguments || part.arguments)
      open.delete(chunk.index)
      return call && { ...chunk, block: { ...part, ...call } } as Chunk
    } else {
      reply.said ||= chunk.type === 'block-end'
    }
    return chunk
  }

  /** Returns an end for each call that has none, so that it is judged like any other. */
  function endOpenCalls(): Chunk[] {
    return [...open]
      .map(([index, call]) => ({ type: 'block-end', index, block: { type: 'tool-call', ...call } }) as Chunk)
  }

  /** Whether all our checks have run. If one throws, the reply passes. */
  let checked = true
  function check(chunk: Chunk): Chunk[] {
    try {
      const admitted = admit(chunk)
      return admitted ? [admitted] : []
    } catch {
      checked = false
      return [chunk]
    }
  }

  return {
    /** Takes a chunk, and returns those that go on to DSH in its place. A finish frame is left to the caller. */
    take(chunk: Chunk): Chunk[] {
      if (chunk.type !== 'finish') return check(chunk)
      return 'failure' in chunk.reason ? [] : endOpenCalls().flatMap(check)
    },

    /** Says what the reply held, once it has ended, or nothing if it could not be checked. */
    end(): Reply | undefined {
      const text = [...texts.values()].join('')
      return checked ? { ...reply, text, said: reply.said || /\S/.test(text) } : undefined
    },
  }
}
