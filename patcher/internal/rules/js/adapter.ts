// Lies next to the adapter, inside all middleware, so that the wire sees only the adapter's requests.

import type { Chunk, Context, ModelRequest, Stream } from './dsh.ts'
import { unlessHung } from './hang.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'
import { seen } from './seen.ts'
import { reading, shows, wireOf } from './wire.ts'

/** Runs an adapter in the name of its attempt, if it has one. */
export function atAdapter(ctx: Context, request: ModelRequest, next: () => Stream): Stream {
  const wire = wireOf(request)
  if (wire === undefined) return next()
  // Middleware may have asked a model for something else first. Only a repeat of what failed goes on counting.
  const question = request.messages?.at(-1)
  if (wire.succeeded || wire.question !== question) wire.requests = 0
  wire.busy = wire.succeeded = false
  wire.code = undefined
  wire.question = question
  wire.watched = shows(wire) && Boolean(maybe(() => peek.isOwnAdapter(ctx, request.provider)))

  const reads = reading.run(wire, () => next()[Symbol.asyncIterator]())
  const idleMs = maybe(() => peek.idleTimeoutMs(ctx, request.provider))
  seen.noTimeout ||= !idleMs && /^deepseek-(official|account)$/.test(request.provider)
  const note = (read: IteratorResult<Chunk>) => {
    if (read.value?.type === 'finish') wire.succeeded = !('failure' in read.value.reason)
    return read
  }
  return unlessHung(wire, idleMs, {
    // No request counts while the model's is under way, and to enter the store at each chunk is costly.
    next: () => (wire.busy ? reads.next() : reading.run(wire, () => reads.next())).then(note),
    return: async () => await reads.return?.() ?? { done: true, value: undefined },
  })
}
