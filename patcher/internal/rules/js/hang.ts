// Ends an attempt that sends no chunk. DeepSeek's adapter takes a keep-alive
// comment for activity, so its own timeout never comes.

import type { Chunk } from './dsh.ts'
import { errorFrame } from './failure.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'
import { MAX_TIMER_MS } from './waits.ts'
import type { Wire } from './wire.ts'

/** Passes on an adapter's chunks, and where there is a limit, a TIMEOUT in place of one that does not come. */
export async function* unlessHung(
  wire: Wire,
  idleMs: number | undefined,
  reads: AsyncIterator<Chunk>,
): AsyncGenerator<Chunk> {
  const { quietMs = Infinity } = wire
  const twiceIdleMs = Number(idleMs) > 0 ? 2 * Number(idleMs) : Infinity
  const laterMs = Math.min(twiceIdleMs, quietMs)
  if (laterMs > MAX_TIMER_MS) return yield* { [Symbol.asyncIterator]: () => reads }

  // DeepSeek's server keeps a request in its queue for up to 10 minutes.
  let limitMs = Math.min(Math.max(twiceIdleMs, 600_000), quietMs)
  let giveUp: (() => void) | undefined
  let timer = setTimeout(() => giveUp?.(), limitMs)
  let read: IteratorResult<Chunk> | undefined
  try {
    while (true) {
      read = await new Promise<typeof read>((resolve, reject) => {
        giveUp = () => resolve(undefined)
        reads.next().then(resolve, reject)
      })
      if (read === undefined) break
      if (read.done) return
      yield read.value
      if (limitMs === laterMs) {
        timer.refresh()
      } else {
        clearTimeout(timer)
        limitMs = laterMs
        timer = setTimeout(() => giveUp?.(), limitMs)
      }
    }
  } finally {
    clearTimeout(timer)
    const closed = reads.return?.().catch(() => {})
    // An adapter that hangs does not answer this either.
    if (read) await closed
  }
  wire.hung = true
  maybe(() => peek.close(wire.request))
  yield errorFrame({ message: `The model sent no content for ${Math.ceil(limitMs / 1000)} s`, code: 'TIMEOUT' })
}
