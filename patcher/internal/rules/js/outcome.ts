// From what was seen of an attempt to its outcome. These functions read nothing
// but their arguments.

/** A `doubt` is a reply that its adapter calls a success, and that asking again may mend. */
type RetryFiveOrigin = 'local' | 'upstream' | 'doubt'

/** What was seen of one attempt. */
type RetryFiveSeen = {
  /** The kind of its finish frame, if it had one. */
  kind?: string | undefined
  /** The failure in that frame, or one that was thrown. */
  failure?: RetryFiveFailure | undefined
  thrown?: boolean
  /** What the reply held, unless a check of ours threw. */
  reply?: RetryFiveReply | undefined
  /** Whether the server is known to have been reached. */
  reached: boolean
  /** Whether no request was made, where one would have shown. */
  silent: boolean
  maxTokens?: number | undefined
  firstStep: boolean
  /** Whether the step can make another request. */
  mayAsk: boolean
  /** The kind of finish of a doubtful reply that this step has had. */
  keptKind?: string | undefined
}

/**
 * Whether an error names itself as local. This decides only what the wire cannot: what middleware
 * throws, and the failure of an adapter whose requests do not show. All else is upstream.
 */
function retryFiveIsLocal(failure: unknown, depth = 0): boolean {
  const { name, code, message, syscall, cause } = Object(failure) as Record<string, unknown>
  const beforeSending = /^(MISSING_CREDENTIAL|INVALID_(CREDENTIAL|CONFIG|IMAGE|PREPARED_CALL)|NO_(ADAPTER|CREDENTIAL_STORE)|IMAGE_(OFFLOAD_REQUIRED|TOO_LARGE)|ACCOUNT_SIGN_IN_REQUIRED|UNKNOWN_MODEL|REQUEST_HEADERS|UNSUPPORTED_\w+|ATTACHMENT_\w+|INVARIANT)$/
  const file = /^(E(ACCES|BADF|BUSY|DQUOT|EXIST|FBIG|IO|ISDIR|LOOP|[MN]FILE|NAMETOOLONG|NOENT|NOSPC|NOTDIR|NOTEMPTY|PERM|ROFS|XDEV)|(ERR_)?SQLITE_\w+)\b/
  return (beforeSending.test(String(code)) && !/response/.test(String(message)))
    // The conversation could not be saved. These errors have no code.
    || /^Session\w+Error$/.test(String(name))
    // dsh-llm calls a Node error UNKNOWN, and keeps the message that starts with its code.
    || (syscall !== 'connect' && file.test(String(code === 'UNKNOWN' ? message : code)))
    || (cause !== undefined && depth < 4 && retryFiveIsLocal(cause, depth + 1))
}

/** Whether a failure bears a code that only a server causes, or a status in its message, as pi-ai's do. */
function retryFiveIsUpstream(failure: RetryFiveFailure): boolean {
  const answered = /^(AUTH|FORBIDDEN|QUOTA|RATE_LIMIT|SERVER|TIMEOUT|CONTEXT_WINDOW_EXCEEDED|STREAM_CLOSED|(EMPTY|MALFORMED)_RESPONSE)$/
  return answered.test(failure.code) || /\b[45]\d\d\b/.test(failure.message) || retryFivePrivate.isRenewal(failure)
}

/** Says what is doubtful about a reply that DSH can use. */
function retryFiveDoubt(kind: string, { calls, flawed, said, thought, text }: RetryFiveReply): string | undefined {
  // The budget was spent on something, and DSH runs no call of such a reply.
  if (kind === 'max-tokens') return said || thought || calls > 0 ? undefined : 'nothing before its token limit'
  if (calls > 0) return flawed && (flawed === 'cut' ? 'a tool call that was cut short' : 'two tool calls in one')
  if (!said) return thought ? 'reasoning and no answer' : 'an empty reply'
  if (kind === 'tool-calls') return 'no tool call, though it announced one'
  return /<\/?[｜|]+DSML[｜|][^<>]*>?$/.test(text.trimEnd().slice(-200)) ? 'a tool call as text' : undefined
}

/** Returns why an attempt must not be taken as it is, or nothing if it is accepted. */
function retryFiveOutcome(seen: RetryFiveSeen): { origin: RetryFiveOrigin, failure: RetryFiveFailure } | undefined {
  const { kind, failure, reply, keptKind } = seen
  const sent = (origin: RetryFiveOrigin, what: string, code: string) => ({ origin, failure: { message: `The model sent ${what}`, code } })
  if (failure) {
    if (seen.thrown || seen.reached || failure.status !== undefined) return { origin: 'upstream', failure }
    return { origin: retryFiveIsLocal(failure) || (seen.silent && !retryFiveIsUpstream(failure)) ? 'local' : 'upstream', failure }
  }
  // Unpatched, an end with no finish frame counts as success, and its tool calls run.
  if (kind === undefined) return { origin: 'upstream', failure: { message: 'The model stream ended before its finish frame', code: 'STREAM_CLOSED' } }
  if (reply === undefined) return undefined

  const callsDropped = kind === 'max-tokens' && reply.refused !== 'a part of the wrong type'
  if (reply.refused && !callsDropped) return sent('upstream', reply.refused, 'MALFORMED_RESPONSE')

  // Asked again, such a reply would be cut at the same place, and billed.
  const spent = reply.outputTokens >= (seen.maxTokens ?? Infinity)
  const blank = !reply.said && !reply.thought && reply.calls === 0
  if (blank && seen.firstStep && kind !== 'max-tokens' && !spent) return sent('upstream', 'an empty reply', 'EMPTY_RESPONSE')

  const doubt = retryFiveDoubt(kind, reply)
  if (keptKind === undefined) return doubt && seen.mayAsk && !spent ? sent('doubt', doubt, 'DOUBTFUL_REPLY') : undefined
  // DSH alone would have taken the kept reply, so only one beyond doubt takes its place.
  const worse = doubt ?? (kind === 'max-tokens' && keptKind !== kind ? 'a reply that hit its token limit' : undefined)
  return worse === undefined ? undefined : sent(doubt && !spent ? 'doubt' : 'upstream', worse, 'DOUBTFUL_REPLY')
}
