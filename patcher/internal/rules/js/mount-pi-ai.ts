// For dsh-llm-pi-ai: tells the guard what only the adapter knows. Until pi-ai is
// about to send, a failure is local even where the wire cannot be watched.

import type { Chunk, Stream } from './dsh.ts'
import { errorFrame, failureOf } from './failure.ts'
import { channels, PROGRESS_CHANNEL, type Progress } from './signals.ts'

/** Returns pi-ai's options for one call, changed to report when the request is about to be sent. */
type Watch = <Options>(model: { api?: string }, options: Options) => Options

/** Tells the guard that is reading this stream, which lies in another module. */
function tell(progress: Progress): void {
  channels.channel(PROGRESS_CHANNEL).publish(progress)
}

/** Runs the body of the adapter's stream method. */
export async function* mount<Adapter>(
  adapter: Adapter,
  body: (this: Adapter, watch: Watch) => Stream,
): AsyncGenerator<Chunk> {
  let sending = false
  const watch: Watch = (model, options) => ({
    ...options,
    // Every pi-ai protocol calls this just before it sends. A returned value
    // replaces the request, so only an earlier onPayload may supply one.
    async onPayload(...args: unknown[]) {
      const payload = await (options as { onPayload?: (...args: unknown[]) => unknown }).onPayload?.(...args)
      sending = true
      tell({ sendsBy: String(model.api) })
      return payload
    },
  })
  tell({ preparing: true })
  try {
    yield* body.call(adapter, watch)
  } catch (error) {
    // dsh-llm would turn the throw into a frame too, but drop an SDK's own code.
    const failure = failureOf(error)
    if (!sending || failure.code === 'ABORTED') throw error
    yield errorFrame(failure)
  }
}
