// Retries the request for a summary, which compaction makes outside the loop.
// llm-retry cannot log these retries, since they belong to no step.

import { failedAs, note, tally, type Read } from './attempt.ts'
import type { Running } from './copies.ts'
import type { Chunk, Context, ModelRequest, Stream } from './dsh.ts'
import { isRefusal, mendedCopy } from './emoji.ts'
import { errorFrame } from './failure.ts'
import type { Compaction } from './halve.ts'
import { maybe } from './maybe.ts'
import { isLocal } from './origin.ts'
import type { Outcome } from './outcome.ts'
import { mayPass, patienceOf } from './patience.ts'
import { placeOf } from './place.ts'
import { count, newStep, overflows } from './step.ts'
import { jitterOf, waitMs } from './waits.ts'
import { watchWire, wireOf } from './wire.ts'

/** The turns, by signal, in which a summary before a step has used all its requests. */
const spentTurns = new WeakSet<object>()

/** Waits, and ends at once if the signal is aborted. */
function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise(resolve => {
    if (signal.aborted) return resolve()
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
    const stream = open()
    for await (const chunk of stream) {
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
  const outcome = failedAs(read, wire) ?? blank
  return { chunks, failed: outcome && tally(outcome, read, wire) }
}

/**
 * Gives the chunks of the first whole summary, out of at most 6 requests, or else the last failure.
 * It stops when this copy ends, or leaves the work to another. `compaction` is who asks.
 */
export async function* retrySummary(
  ctx: Context,
  agent: object,
  request: ModelRequest & { signal: AbortSignal },
  next: () => Stream,
  copy: Running,
  compaction: Compaction | undefined,
): AsyncGenerator<Chunk> {
  const { signal, provider } = request
  const llm = ctx.get('llm')
  const repairs = overflows.get(signal)
  if (repairs) repairs.summarised = true
  // DSH goes on without a summary that it wants before a step, and asks again before the next.
  const optional = !repairs && signal === placeOf(agent)?.signal
  let step = newStep('summary')
  let open = next

  while (true) {
    const { chunks, failed } = await readSummary(request, open)
    if (failed === undefined) return yield* chunks
    const { origin, failure, status } = failed
    signal.throwIfAborted()
    const sent = step.form
    step = count(step, failed)
    const mended = mendedCopy(ctx, request, step)
    if (!repairs && !step.open) spentTurns.add(signal)
    if (repairs && status === 413) repairs.refusedCompaction = compaction

    const futile = origin === 'local' || failure.code === 'CONTEXT_WINDOW_EXCEEDED' || status === 413
    const refused = optional && isRefusal(status) && !(mended && sent === 'as-is')
    const spent = !step.open || (!repairs && spentTurns.has(signal))
    if (!llm || futile || refused || spent) return yield errorFrame(failure)

    const backoff = maybe(() => llm.providerRetryPolicy(provider))
    // The chat does not show these waits, so a refusal gets no long one.
    const patienceMinutes = repairs && mayPass(failed) && !isRefusal(status) ? patienceOf(ctx) : 0
    const last = repairs !== undefined && step.last
    const waiting = { ...step.wait, hintMs: failure.providerRetryAfterMs, backoff, patienceMinutes, last }
    await sleep(waitMs(waiting, jitterOf(backoff)), AbortSignal.any([signal, copy.lifetime]))
    signal.throwIfAborted()
    if (copy.lifetime.aborted || !copy.works(agent)) return yield errorFrame(failure)
    // Later releases throw if next is called twice.
    open = () => llm.stream(mended ?? { ...request })
  }
}
