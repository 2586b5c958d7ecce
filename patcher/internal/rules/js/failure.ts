// What the guard and the pi-ai mount share; each module gets its own copy.
//
// Like every helper, this is appended to somebody else's module. So all its
// top-level names start with retryFive or RetryFive, and it uses no name of
// that module. Of DSH it imports only types.

type RetryFiveChunk = import('@deepseek-ai/dsh-llm').StreamChunk
type RetryFiveFailure = import('@deepseek-ai/dsh-llm').LlmFailure

/** How far an attempt has got: into a patched pi-ai, or to where that sends by some protocol. */
type RetryFiveProgress = { preparing: true } | { sendsBy: string }

const retryFiveChannels = process.getBuiltinModule('node:diagnostics_channel')

/** Describes anything thrown. The message and code are never empty, or LlmError would refuse them. */
function retryFiveFailure(thrown: unknown): RetryFiveFailure {
  const { message, code, failure } = Object(thrown) as { message?: unknown, code?: unknown, failure?: RetryFiveFailure }
  if (failure?.message && failure.code && failure.code === code) return failure
  return {
    message: String(message ?? thrown ?? '') || 'The model request failed',
    code: (typeof code === 'string' && code) || 'UPSTREAM_ERROR',
  }
}
