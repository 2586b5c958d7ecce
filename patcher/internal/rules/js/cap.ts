// For dsh-agent-loop: makes every upstream failure an error frame, and holds
// the cap. llm-retry cannot hold it, since other listeners escape its count.

type RetryFiveEvent = import('@deepseek-ai/cordis').Events['agent/request-error']

/** Each agent's latest failure. Later loops copy chunks, so the failure itself cannot be the key. */
const retryFiveLatest = new WeakMap<object, RetryFiveOrigin>()

/** The failures of each agent's current step. A local one sent no request, so it is counted apart. */
const retryFiveCounts = new WeakMap<object, { turn: number, step: number } & Record<RetryFiveOrigin, number>>()

/** Whether a failure or throw that no adapter placed is local. This lists local faults; all else is upstream. */
function retryFiveIsLocal(failure: unknown, depth = 0): boolean {
  const { name, code, message, status, syscall, cause } = Object(failure) as Record<string, unknown>
  // DeepSeek's adapter makes codes like the local ones from a finish reason or a block that the server sent.
  if (status !== undefined || /^model stopped: |does not support response block/.test(String(message))) return false
  const beforeSending = /^((MISSING|INVALID)_CREDENTIAL|NO_(ADAPTER|CREDENTIAL_STORE)|ACCOUNT_SIGN_IN_REQUIRED|REQUEST_(EXTENSION|HEADERS)|UNKNOWN_MODEL|UNSUPPORTED_\w+|INVARIANT|INVALID_(CONFIG|PREPARED_CALL|REPLAY_STATE|MODEL_\w+|ATTACHMENT_REF|IMAGE\w*)|ATTACHMENT_\w+|IMAGES?_\w+|TOO_MANY_IMAGES)$/
  const file = /^(E(ACCES|BADF|BUSY|DQUOT|EXIST|FBIG|IO|ISDIR|LOOP|[MN]FILE|NAMETOOLONG|NOENT|NOSPC|NOTDIR|NOTEMPTY|PERM|ROFS|XDEV)|(ERR_)?SQLITE_\w+)\b/
  return beforeSending.test(String(code))
    // The conversation could not be saved. These errors have no code.
    || /^Session\w+Error$/.test(String(name))
    // dsh-llm calls a Node error UNKNOWN, and keeps the message that starts with its code.
    || (syscall !== 'connect' && file.test(String(code === 'UNKNOWN' ? message : code)))
    || (cause !== undefined && depth < 4 && retryFiveIsLocal(cause, depth + 1))
}

/** Reads one model stream. It ends in exactly one finish frame, unless the user cancels or a local fault is thrown. */
async function* retryFiveStream(
  agent: object,
  request: { signal?: AbortSignal | undefined },
  open: () => AsyncIterable<RetryFiveChunk>,
): AsyncGenerator<RetryFiveChunk> {
  let finish: Extract<RetryFiveChunk, { type: 'finish' }> | undefined
  let failure: RetryFiveFailure | undefined
  let answered = false
  try {
    for await (const chunk of open()) {
      if (chunk.type === 'finish') {
        finish = chunk
        continue
      }
      const part = chunk.type === 'block-end' ? chunk.block : chunk
      answered ||= part.type.startsWith('tool-call') || ((part.type === 'text' || part.type === 'text-delta') && part.text !== '')
      yield chunk
    }
  } catch (error) {
    if (request.signal?.aborted || retryFiveIsLocal(error)) throw error
    failure = retryFiveFailure(error)
  }

  if (failure === undefined && finish !== undefined) {
    const { reason } = finish
    if ('failure' in reason) {
      failure = reason.failure
      if (retryFiveOrigins().get(failure) === 'local' || (!retryFiveOrigins().has(failure) && retryFiveIsLocal(failure))) {
        retryFiveLatest.set(agent, 'local')
        return yield finish
      }
    } else if (reason.kind === 'tool-calls' && !answered) {
      failure = { message: 'The model asked for tool calls and sent none', code: 'EMPTY_RESPONSE' }
    } else {
      return yield finish
    }
  }
  // Unpatched, an end with no finish frame counts as success, and its tool calls run.
  failure ??= { message: 'The model stream ended before its finish frame', code: 'STREAM_CLOSED' }
  const { message, code } = retryFiveFailure({ message: failure.message, code: failure.code === 'UNKNOWN' ? '' : failure.code })
  retryFiveLatest.set(agent, 'upstream')
  yield { type: 'finish', reason: { kind: 'error', failure: { ...failure, message, code } } }
}

/** Stands in for the agent's dispatcher: counts a step's failures, and offers the first five for recovery. */
function retryFiveCap(agent: object, dispatch: import('@deepseek-ai/dsh-agent').AgentEventDispatch) {
  return {
    async waterfall(name: 'agent/request-error', payload: Omit<Parameters<RetryFiveEvent>[0], 'agent'>, next: Parameters<RetryFiveEvent>[1]) {
      const { turn, step } = payload
      let counts = retryFiveCounts.get(agent)
      if (counts?.turn !== turn || counts.step !== step) retryFiveCounts.set(agent, counts = { turn, step, local: 0, upstream: 0 })
      const origin = retryFiveLatest.get(agent) ?? 'upstream'
      const counted = { ...payload, origin, attempt: ++counts[origin] }
      return counted.attempt > 5 ? undefined : dispatch.waterfall(name, counted, next)
    },
  }
}
