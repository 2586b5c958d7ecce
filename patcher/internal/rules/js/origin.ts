// For dsh-llm-pi-ai: records whether a failure arose before or after the
// request was sent. Codes cannot tell: "No API key" looks like any unknown
// upstream error.

import * as retryFiveLlm from '@deepseek-ai/dsh-llm'

/** Returns pi-ai's options for one call, changed to report when the request is sent. */
type RetryFiveWatch = <Options>(model: { baseUrl?: string }, options: Options) => Options

/** Whether no request can be sent to a base URL. An empty one or a template is filled in by the SDK. */
function retryFiveMalformed(url = ''): boolean {
  return url !== '' && !url.includes('{') && !(/^\s*(http|ws)s?:/i.test(url) && URL.canParse(url))
}

/** Runs the body of the adapter's stream method, and notes the origin of its failure. */
async function* retryFiveOrigin<Adapter>(
  adapter: Adapter,
  body: (this: Adapter, watch: RetryFiveWatch) => AsyncIterable<RetryFiveChunk>,
): AsyncGenerator<RetryFiveChunk> {
  let origin = 'local' as RetryFiveOrigin
  const watch: RetryFiveWatch = (model, options) => ({
    ...options,
    // Every pi-ai protocol calls this just before it sends. A returned value
    // replaces the request, so only an earlier onPayload may supply one.
    async onPayload(...args: unknown[]) {
      const payload = await (options as { onPayload?: (...args: unknown[]) => unknown }).onPayload?.(...args)
      if (!retryFiveMalformed(model.baseUrl)) origin = 'upstream'
      return payload
    },
  })
  try {
    for await (const chunk of body.call(adapter, watch)) {
      if (chunk.type === 'finish' && 'failure' in chunk.reason) {
        const { failure } = chunk.reason
        // pi-ai renews a sign-in before it sends, and that can fail upstream too.
        const renewal = failure.message.startsWith('OAuth refresh failed') && /^(TRANSPORT|TIMEOUT|SERVER|RATE_LIMIT)$/.test(failure.code)
        retryFiveOrigins().set(failure, renewal ? 'upstream' : origin)
      }
      yield chunk
    }
  } catch (error) {
    // dsh-llm would turn the throw into a frame too, but with a copy of the
    // failure. A local fault gets the code that dsh-llm would have given it.
    let failure = retryFiveFailure(error)
    if (failure.code === 'ABORTED') throw error
    if (origin === 'local' && !(error instanceof retryFiveLlm.HarnessError)) failure = { ...failure, code: 'UNKNOWN' }
    retryFiveOrigins().set(failure, origin)
    yield { type: 'finish', reason: { kind: 'error', failure } }
  }
}
