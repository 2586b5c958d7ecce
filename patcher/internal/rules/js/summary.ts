// Retries the request for a summary, which compaction makes outside the loop.
// llm-retry cannot log these retries, since they belong to no step.

import { failedAs, note, type Read } from './attempt.ts'
import type { Chunk, Context, ModelRequest, Stream } from './dsh.ts'
import { mendedCopy } from './emoji.ts'
import { errorFrame } from './failure.ts'
import { maybe } from './maybe.ts'
import { isLocal } from './origin.ts'
import type { Outcome } from './outcome.ts'
import { mayPass, patienceOf } from './patience.ts'
import { overflows } from './step.ts'
import { waitMs } from './waits.ts'
import { watchWire, wireOf } from './wire.ts'

/** The turns, by signal, in which a summary before a step has used all its requests. */
const spentTurns = new WeakSet<object>()

/** Waits, and ends at once if the signal is aborted. */
function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise(resolve => {
    const timer = setTimeout(wake, ms)
    signal.addEventListener('abort', wake)
    function wake(): void {
      clearTimeout(timer)
      signal.removeEventListener('abort', wake)
      resolve()
    }
  })
}

/** Whether a request is for a summary that nobody is retrying yet. One that cannot be cancelled is left alone. */
export function isSummary(request: ModelRequest): request is ModelRequest & { signal: AbortSignal } {
  return request.purpose === 'compaction' && request.signal !== undefined && wireOf(request) === undefined
}

/** Reads one attempt to its end, so that half a summary is never used. */
async function readSummary(request: ModelRequest, open: () => Stream) {
  const chunks: Chunk[] = []
  const read: Read = {}
  const [wire, end] = watchWire(request)
  try {
    for await (const chunk of open()) {
      note(read, chunk)
      chunks.push(chunk)
    }
  } catch (error) {
    if (request.signal?.aborted || isLocal(error)) throw error
    read.thrown = error
  } finally {
    end(read.finish)
  }
  const parts = chunks.map(chunk => chunk.type === 'block-end' ? chunk.block : chunk)
  const said = parts.some(part => (part.type === 'text' || part.type === 'text-delta') && /\S/.test(part.text))
  const blank: Outcome | undefined = said || read.finish?.reason.kind === 'max-tokens'
    ? undefined
    : { origin: 'upstream', failure: { message: 'The model sent a summary with no text', code: 'EMPTY_RESPONSE' } }
  return { chunks, wire, outcome: failedAs(read, wire) ?? blank }
}

/** Gives the chunks of the first whole summary, out of at most 6 requests, or else the last failure. */
export async function* retrySummary(
  ctx: Context,
  request: ModelRequest & { signal: AbortSignal },
  next: () => Stream,
): AsyncGenerator<Chunk> {
  const { signal, provider } = request
  const llm = ctx.get('llm')
  const repairs = overflows.get(signal)
  if (repairs) repairs.summarised = true
  // Only the summary that repairs an overflow is fatal. Any other comes again before the next step.
  let left = repairs || !spentTurns.has(signal) ? 6 : 1
  let open = next

  for (let number = 1; ; number++) {
    const { chunks, wire, outcome } = await readSummary(request, open)
    if (outcome === undefined) return yield* chunks
    const { origin, failure } = outcome
    signal.throwIfAborted()
    if (!llm || origin === 'local' || failure.code === 'CONTEXT_WINDOW_EXCEEDED') return yield errorFrame(failure)
    left -= wire.requests || 1
    if (left <= 0) {
      if (!repairs) spentTurns.add(signal)
      return yield errorFrame(failure)
    }

    const waiting = {
      number,
      hintMs: failure.providerRetryAfterMs,
      backoff: maybe(() => llm.providerRetryPolicy(provider)),
      patienceMinutes: repairs && mayPass(failure, wire.status) ? patienceOf(ctx) : 0,
      last: repairs !== undefined && left === 1,
    }
    const ms = waitMs(waiting)
    const usual = ms === 500 * 2 ** (number - 1) && !waiting.hintMs
    await sleep(usual ? ms * (0.9 + Math.random() / 5) : ms, signal)
    signal.throwIfAborted()
    // Later releases throw if next is called twice.
    open = () => llm.stream(mendedCopy(ctx, request) ?? { ...request })
  }
}
