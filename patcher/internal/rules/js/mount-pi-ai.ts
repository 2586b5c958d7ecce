// For dsh-llm-pi-ai: tells the guard what only the adapter knows. Until pi-ai is
// about to send, a failure is local even where the wire cannot be watched.

/** Returns pi-ai's options for one call, changed to report when the request is about to be sent. */
type RetryFiveWatch = <Options>(model: { api?: string }, options: Options) => Options

/** Tells the guard that is reading this stream, which lies in another module. */
function retryFiveTell(progress: RetryFiveProgress): void {
  retryFiveChannels.channel('dsh-retry-five').publish(progress)
}

/** Runs the body of the adapter's stream method. */
async function* retryFiveOrigin<Adapter>(
  adapter: Adapter,
  body: (this: Adapter, watch: RetryFiveWatch) => AsyncIterable<RetryFiveChunk>,
): AsyncGenerator<RetryFiveChunk> {
  let sending = false
  const watch: RetryFiveWatch = (model, options) => ({
    ...options,
    // Every pi-ai protocol calls this just before it sends. A returned value
    // replaces the request, so only an earlier onPayload may supply one.
    async onPayload(...args: unknown[]) {
      const payload = await (options as { onPayload?: (...args: unknown[]) => unknown }).onPayload?.(...args)
      sending = true
      retryFiveTell({ sendsBy: String(model.api) })
      return payload
    },
  })
  retryFiveTell({ preparing: true })
  try {
    yield* body.call(adapter, watch)
  } catch (error) {
    // dsh-llm would turn the throw into a frame too, but drop an SDK's own code.
    const failure = retryFiveFailure(error)
    if (!sending || failure.code === 'ABORTED') throw error
    yield { type: 'finish', reason: { kind: 'error', failure } }
  }
}
