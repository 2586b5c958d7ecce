// Whether a failure is local or upstream.

/** A `doubt` is a reply that its adapter calls a success, and that asking again may mend. */
type RetryFiveOrigin = 'local' | 'upstream' | 'doubt'

/** Returns a failure's HTTP status. pi-ai's messages start with it, as "404 …" or "OpenAI API error (404): …". */
function retryFiveStatus({ status, message }: RetryFiveFailure): number | undefined {
  return status ?? (Number(/^(?:[\w ]+ \()?([45]\d\d)(?=[ :)]|$)/.exec(message)?.[1]) || undefined)
}

/**
 * Whether an error names itself as local. This decides only what the wire cannot: what middleware
 * throws, and the failure of an adapter whose requests do not show. All else is upstream.
 */
function retryFiveIsLocal(failure: unknown, depth = 0): boolean {
  const { name, code, message, syscall, cause } = Object(failure) as Record<string, unknown>
  const beforeSending = [
    /^(MISSING_CREDENTIAL|INVALID_(CREDENTIAL|CONFIG|IMAGE|PREPARED_CALL)|NO_(ADAPTER|CREDENTIAL_STORE)|UNKNOWN_MODEL)$/,
    /^(IMAGE_(OFFLOAD_REQUIRED|TOO_LARGE)|ACCOUNT_SIGN_IN_REQUIRED|REQUEST_HEADERS|UNSUPPORTED_\w+|ATTACHMENT_\w+|INVARIANT)$/,
  ]
  const file = /^(E(ACCES|BADF|BUSY|DQUOT|EXIST|FBIG|IO|ISDIR|LOOP|[MN]FILE|NAMETOOLONG|NO(ENT|SPC|TDIR|TEMPTY)|PERM|ROFS|XDEV)\b|(ERR_)?SQLITE_)/
  // DeepSeek's adapter has this code for a block of the reply that it does not know, too.
  if (code === 'UNSUPPORTED_CONTENT' && / response /.test(String(message))) return false
  return beforeSending.some(codes => codes.test(String(code)))
    // The conversation could not be saved. These errors have no code.
    || /^Session\w+Error$/.test(String(name))
    // dsh-llm calls a Node error UNKNOWN, and keeps the message that starts with its code.
    || (syscall !== 'connect' && file.test(String(code === 'UNKNOWN' ? message : code)))
    || (cause !== undefined && depth < 4 && retryFiveIsLocal(cause, depth + 1))
}

/** Whether a failure bears a status or a code that only a server causes. pi-ai's codes may come of a provider's name. */
function retryFiveIsUpstream(failure: RetryFiveFailure, provider: string): boolean {
  const answered = /^(AUTH|FORBIDDEN|QUOTA|RATE_LIMIT|SERVER|TIMEOUT|CONTEXT_WINDOW_EXCEEDED|STREAM_CLOSED|(EMPTY|MALFORMED)_RESPONSE)$/
  return retryFiveStatus(failure) !== undefined
    || (answered.test(failure.code) && !String(failure.message).includes(provider))
    || Boolean(retryFiveTry(() => retryFivePrivate.isRenewal(failure)))
}

/** Returns the origin of a failure that came in a finish frame, before any part of a reply. */
function retryFiveOriginOf(failure: RetryFiveFailure, wire: RetryFiveWire): RetryFiveOrigin {
  if (wire.requests > 0 || wire.hung || failure.status !== undefined) return 'upstream'
  const silent = wire.watched && !wire.sent
  return retryFiveIsLocal(failure) || (silent && !retryFiveIsUpstream(failure, wire.provider)) ? 'local' : 'upstream'
}
