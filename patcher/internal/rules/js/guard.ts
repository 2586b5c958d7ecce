// The guard round a model stream. It passes the chunks on as they come, and
// makes an error frame of every attempt that is not accepted.

import { failedAs, note, tally, type Read } from './attempt.ts'
import type { Running } from './copies.ts'
import type { Chunk, Context, ModelRequest, Stream } from './dsh.ts'
import { mendedCopy } from './emoji.ts'
import { errorFrame } from './failure.ts'
import { isLocal } from './origin.ts'
import { outcomeOf } from './outcome.ts'
import { placeOf } from './place.ts'
import { followReply } from './reply.ts'
import { seen } from './seen.ts'
import { failures, stepOf, steps } from './step.ts'
import { watchWire } from './wire.ts'

/** Reads one attempt. It ends in exactly one finish frame, unless the user cancels or a local fault is thrown. */
export async function* guard(
  ctx: Context,
  agent: object,
  request: ModelRequest,
  open: () => Stream,
  copy: Running,
): AsyncGenerator<Chunk> {
  seen.guard = true
  const place = placeOf(agent)
  const step = stepOf(agent, place)
  failures.delete(agent)
  if (step.kept && !step.open) {
    steps.delete(agent)
    return yield* step.kept.chunks
  }

  const began = Date.now()
  const follower = followReply(agent, request)
  const chunks: Chunk[] = []
  const read: Read = {}
  const [wire, end] = watchWire(request)
  wire.quietMs = step.kept && Math.max(30_000, 2 * step.kept.tookMs)
  try {
    const mended = mendedCopy(ctx, request, step)
    // If a broken hook gives no stream, the error quotes this name and not our code.
    const stream = (mended && ctx.get('llm')?.stream(mended)) ?? open()
    for await (const chunk of stream) {
      note(read, chunk)
      for (const admitted of follower.take(chunk)) {
        chunks.push(admitted)
        yield admitted
      }
    }
  } catch (error) {
    if (request.signal?.aborted || (isLocal(error) && !step.kept)) throw error
    read.thrown = error
  } finally {
    end(read.finish)
  }

  const { finish } = read
  const reply = follower.end()
  let outcome = failedAs(read, wire)
  if (!outcome && finish && reply) {
    // Once the plugin is off, nobody would retry a doubtful reply, or bring it back.
    const on = !copy.lifetime.aborted
    outcome = outcomeOf(finish.reason.kind, reply, {
      maxTokens: request.maxTokens,
      firstStep: on && place?.step === 1,
      mayAsk: on && place !== undefined && step.requests + (wire.requests || 1) < 6,
      kept: on && step.kept !== undefined,
    })
  }

  if (outcome) {
    const doubted = outcome.origin === 'doubt' && finish
    const kept = doubted ? { chunks: [...chunks, finish], tookMs: Date.now() - began } : undefined
    failures.set(agent, { ...tally(outcome, read, wire), kept })
    // The cap holds only if we hear the failure first.
    copy.reorder()
  } else {
    steps.delete(agent)
  }
  if (outcome && (outcome.origin !== 'local' || 'thrown' in read)) yield errorFrame(outcome.failure)
  else if (finish) yield finish
}
