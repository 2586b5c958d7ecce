// Whether a failure is local or upstream.

import type { Failure } from './dsh.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'
import type { Wire } from './wire.ts'

/** A `doubt` is a reply that its adapter calls a success, and that asking again may mend. */
export type Origin = 'local' | 'upstream' | 'doubt'

/** DSH's codes for a fault that it finds before it sends. */
const BEFORE_SENDING = [
  /^(MISSING_CREDENTIAL|INVALID_(CREDENTIAL|CONFIG|IMAGE|PREPARED_CALL)|NO_(ADAPTER|CREDENTIAL_STORE)|UNKNOWN_MODEL)$/,
  /^(IMAGE_(OFFLOAD_REQUIRED|TOO_LARGE)|ACCOUNT_SIGN_IN_REQUIRED|REQUEST_HEADERS)$/,
  /^(UNSUPPORTED_\w+|ATTACHMENT_\w+|INVARIANT)$/,
]

/** How Node's codes for a fault of a file begin. */
const OF_A_FILE = [
  /^E(ACCES|BADF|BUSY|DQUOT|EXIST|FBIG|IO|ISDIR|LOOP|[MN]FILE|NAMETOOLONG|NO(ENT|SPC|TDIR|TEMPTY)|PERM|ROFS|XDEV)\b/,
  /^(ERR_)?SQLITE_/,
]

/** The codes that only a server causes. */
const ANSWERED = [
  /^(AUTH|FORBIDDEN|QUOTA|RATE_LIMIT|SERVER|TIMEOUT|CONTEXT_WINDOW_EXCEEDED)$/,
  /^(STREAM_CLOSED|EMPTY_RESPONSE|MALFORMED_RESPONSE)$/,
]

const isAmong = (patterns: RegExp[], code: unknown) => patterns.some(pattern => pattern.test(String(code)))

/** Returns a failure's HTTP status. pi-ai's messages start with it, as "404 …" or "OpenAI API error (404): …". */
export function statusOf({ status, message }: Failure): number | undefined {
  return status ?? (Number(/^(?:[\w ]+ \()?([45]\d\d)(?=[ :)]|$)/.exec(message)?.[1]) || undefined)
}

/**
 * Whether an error names itself as local. This decides only what the wire cannot: what middleware
 * throws, and the failure of an adapter whose requests do not show. All else is upstream.
 */
export function isLocal(failure: unknown, depth = 0): boolean {
  const { name, code, message, syscall, cause } = Object(failure) as Record<string, unknown>
  // DeepSeek's adapter has this code for a block of the reply that it does not know, too.
  if (code === 'UNSUPPORTED_CONTENT' && / response /.test(String(message))) return false
  return isAmong(BEFORE_SENDING, code)
    // The conversation could not be saved. These errors have no code.
    || /^Session\w+Error$/.test(String(name))
    // dsh-llm calls a Node error UNKNOWN, and keeps the message that starts with its code.
    || (syscall !== 'connect' && isAmong(OF_A_FILE, code === 'UNKNOWN' ? message : code))
    || (cause !== undefined && depth < 4 && isLocal(cause, depth + 1))
}

/** Whether a failure bears a status or code that only a server causes. pi-ai's codes may come of a provider's name. */
function isUpstream(failure: Failure, provider: string): boolean {
  return statusOf(failure) !== undefined
    || (isAmong(ANSWERED, failure.code) && !String(failure.message).includes(provider))
    || Boolean(maybe(() => peek.isRenewal(failure)))
}

/** Returns the origin of a failure that came in a finish frame, before any part of a reply. */
export function originOf(failure: Failure, wire: Wire): Origin {
  if (wire.requests > 0 || wire.hung || failure.status !== undefined) return 'upstream'
  const silent = wire.watched && !wire.sent
  return isLocal(failure) || (silent && !isUpstream(failure, wire.provider)) ? 'local' : 'upstream'
}
