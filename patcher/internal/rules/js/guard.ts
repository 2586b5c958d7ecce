// The guard round a model stream, and the cap. It makes every upstream failure
// an error frame, and counts a step's requests. llm-retry cannot hold the cap,
// since other listeners and the SDKs' own retries escape its count.

type RetryFiveOrigin = 'local' | 'upstream'

/** A step's failed attempts of each origin, its requests, and the latest attempt that is yet to be counted. */
type RetryFiveStep = Record<RetryFiveOrigin | 'requests', number> & {
  id?: string
  signal?: AbortSignal
  latest: { origin: RetryFiveOrigin, requests: number }
}

/** By agent, for as long as its step fails. */
const retryFiveSteps = new WeakMap<object, RetryFiveStep>()

/** Returns dsh-llm-retry's listener, if it is mounted. */
function retryFiveListener(ctx: RetryFiveContext) {
  return ctx.events?._hooks?.['agent/request-error']?.find(hook => hook.ctx.fiber.name === 'llm-retry')?.callback
}

/**
 * Whether an error names itself as local. This decides only what the wire cannot: what middleware
 * throws, and the failure of an adapter whose requests do not show. All else is upstream.
 */
function retryFiveIsLocal(failure: unknown, depth = 0): boolean {
  const { name, code, message, syscall, cause } = Object(failure) as Record<string, unknown>
  const beforeSending = /^((MISSING|INVALID)_CREDENTIAL|NO_ADAPTER|ACCOUNT_SIGN_IN_REQUIRED|UNKNOWN_MODEL|UNSUPPORTED_\w+|ATTACHMENT_\w+|IMAGE_OFFLOAD_REQUIRED|INVALID_PREPARED_CALL|INVARIANT)$/
  const file = /^(E(ACCES|BADF|BUSY|DQUOT|EXIST|FBIG|IO|ISDIR|LOOP|[MN]FILE|NAMETOOLONG|NOENT|NOSPC|NOTDIR|NOTEMPTY|PERM|ROFS|XDEV)|(ERR_)?SQLITE_\w+)\b/
  return (beforeSending.test(String(code)) && !/response/.test(String(message)))
    // The conversation could not be saved. These errors have no code.
    || /^Session\w+Error$/.test(String(name))
    // dsh-llm calls a Node error UNKNOWN, and keeps the message that starts with its code.
    || (syscall !== 'connect' && file.test(String(code === 'UNKNOWN' ? message : code)))
    || (cause !== undefined && depth < 4 && retryFiveIsLocal(cause, depth + 1))
}

/** Reads one model stream. It ends in exactly one finish frame, unless the user cancels or a local fault is thrown. */
async function* retryFiveGuard(
  ctx: RetryFiveContext,
  agent: object,
  request: RetryFiveRequest,
  open: () => AsyncIterable<RetryFiveChunk>,
): AsyncGenerator<RetryFiveChunk> {
  const earlier = retryFiveSteps.get(agent)
  const before = earlier?.signal?.aborted ? undefined : earlier
  retryFiveSteps.delete(agent)
  const wire = retryFiveWire(ctx, request)
  const reply = retryFiveReply()
  let finish: Extract<RetryFiveChunk, { type: 'finish' }> | undefined
  let failure: RetryFiveFailure | undefined
  let begun = false
  try {
    for await (const chunk of wire.read(open)) {
      begun ||= chunk.type !== 'finish' && chunk.type !== 'usage'
      if (chunk.type === 'finish') finish = chunk
      else if (reply.admits(chunk)) yield chunk
    }
  } catch (error) {
    if (request.signal?.aborted || retryFiveIsLocal(error)) throw error
    failure = retryFiveFailure(error)
  } finally {
    wire.stop()
  }

  const { requests, silent, retryAfterMs } = wire.seen()
  const failed = (origin: RetryFiveOrigin) =>
    retryFiveSteps.set(agent, { local: 0, upstream: 0, requests: 0, ...before, latest: { origin, requests: origin === 'local' ? 0 : requests || 1 } })
  if (failure === undefined && finish !== undefined) {
    if ('failure' in finish.reason) {
      failure = finish.reason.failure
      const reached = requests > 0 || begun || failure.status !== undefined
      // A sign-in may be renewed for several attempts at once, and a wait may be for somebody else's request.
      const unsent = silent && failure.code !== 'TIMEOUT' && !failure.message.startsWith('OAuth refresh failed')
      if (!reached && (unsent || retryFiveIsLocal(failure))) {
        failed('local')
        return yield finish
      }
    } else {
      const flaw = reply.flaw(finish.reason.kind)
      const last = (before?.requests ?? 0) + (requests || 1) >= 6 || retryFiveListener(ctx) === undefined
      if (flaw === undefined || (flaw.tolerable && last)) return yield finish
      failure = flaw.failure
    }
  }
  // Unpatched, an end with no finish frame counts as success, and its tool calls run.
  failure ??= { message: 'The model stream ended before its finish frame', code: 'STREAM_CLOSED' }
  const { message, code } = retryFiveFailure({ message: failure.message, code: failure.code === 'UNKNOWN' ? '' : failure.code })
  failed('upstream')
  const asked = retryAfterMs === undefined ? {} : { providerRetryAfterMs: retryAfterMs }
  yield { type: 'finish', reason: { kind: 'error', failure: { ...asked, ...failure, message, code } } }
}

/**
 * Counts the failure that the guard last gave this agent. Returns its origin and which of the step's
 * attempts of that origin it was, or nothing if no other may follow.
 */
function retryFiveCount(agent: object, at: { turn: number, step: number, signal: AbortSignal }): { origin: RetryFiveOrigin, attempt: number } | undefined {
  // A failure that came round the guard is in doubt.
  const step: RetryFiveStep = retryFiveSteps.get(agent) ?? { local: 0, upstream: 0, requests: 0, latest: { origin: 'upstream', requests: 1 } }
  retryFiveSteps.set(agent, step)
  const id = `${at.turn}.${at.step}`
  if (step.id !== id) Object.assign(step, { id, signal: at.signal, local: 0, upstream: 0, requests: 0 })
  const { origin, requests } = step.latest
  step.requests += requests
  if (++step[origin] <= 5 && step.requests < 6) return { origin, attempt: step[origin] }
  retryFiveSteps.delete(agent)
  return undefined
}
