// Shared by dsh-llm-pi-ai and dsh-agent-loop; each gets its own copy.
//
// Like every helper, this is appended to somebody else's module. So all its
// top-level names start with retryFive or RetryFive, and it uses no name of
// that module.

type RetryFiveChunk = import('@deepseek-ai/dsh-llm').StreamChunk
type RetryFiveFailure = import('@deepseek-ai/dsh-llm').LlmFailure
type RetryFiveOrigin = 'local' | 'upstream'

/** Where each failure arose. It is kept beside the failure so that nothing new reaches the log. */
function retryFiveOrigins(): WeakMap<RetryFiveFailure, RetryFiveOrigin> {
  const shared = globalThis as unknown as Record<symbol, WeakMap<RetryFiveFailure, RetryFiveOrigin> | undefined>
  return (shared[Symbol.for('dsh-retry-five.origins')] ??= new WeakMap())
}

/** Describes anything thrown. The message and code are never empty, or LlmError would refuse them. */
function retryFiveFailure(thrown: unknown): RetryFiveFailure {
  const { message, code, failure } = Object(thrown) as { message?: unknown, code?: unknown, failure?: RetryFiveFailure }
  if (failure?.message && failure.code && failure.code === code) return failure
  return {
    message: String(message ?? thrown ?? '') || 'The model request failed',
    code: (typeof code === 'string' && code) || 'UPSTREAM_ERROR',
  }
}
