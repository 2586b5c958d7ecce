// The cap on a step's requests, and the doubtful reply that it keeps. llm-retry
// cannot hold the cap, since other listeners and the SDKs' own retries escape
// its count.

type RetryFiveAction = import('@deepseek-ai/dsh-agent').RequestErrorAction
type RetryFiveError = Omit<Parameters<import('@deepseek-ai/cordis').Events['agent/request-error']>[0], 'agent'>

/** A reply's chunks, and how long it took. */
type RetryFiveKept = { chunks: RetryFiveChunk[], tookMs: number }

/** An attempt that was not accepted: its requests, the HTTP status of the last, and its reply if that is a doubt. */
type RetryFiveFailed = RetryFiveOutcome & { requests: number, status?: number | undefined, kept?: RetryFiveKept | undefined }

/** A step so far: its failed attempts of each origin, its requests, and its first doubtful reply. */
type RetryFiveStep = Record<RetryFiveOrigin | 'requests', number> & {
  id: string
  kept?: RetryFiveKept | undefined
  /** Whether the model may be asked again. */
  open: boolean
  /** Whether another plugin has answered a failure with a retry, as one that switches the provider does. */
  takenUp?: boolean
  /** Whether compaction has asked for a summary. */
  summarised?: boolean
}

/** By agent: the attempt that the guard has just failed, and the step for as long as it fails. */
const retryFiveFailed = new WeakMap<object, RetryFiveFailed>()
const retryFiveSteps = new WeakMap<object, RetryFiveStep>()

/** Returns an agent's step so far. */
function retryFiveStep(agent: object, at: { turn: number, step: number } | undefined): RetryFiveStep {
  const id = `${at?.turn}.${at?.step}`
  const step = retryFiveSteps.get(agent)
  return step?.id === id ? step : { id, local: 0, upstream: 0, doubt: 0, requests: 0, open: true }
}

/** Returns a step with one more failed attempt. A step that was closed keeps no reply, so that one stands only once. */
function retryFiveCount(before: RetryFiveStep, { origin, failure, final, requests, kept }: RetryFiveFailed): RetryFiveStep {
  const step = { ...before, [origin]: before[origin] + 1 }
  if (origin !== 'local') step.requests += requests
  step.kept = before.open ? before.kept ?? kept : undefined
  const stands = step.kept && (final || origin === 'local' || failure.code === 'CONTEXT_WINDOW_EXCEEDED' || step.doubt === 3)
  step.open = before.open && !stands && step.requests < 6 && step.local < 6
  return step
}

/**
 * Counts a failure, and calls `ask` for a retry while the step is open. If none comes and a reply
 * is kept, the loop goes on all the same, and the guard gives it that reply.
 */
async function retryFiveRecover(
  agent: object,
  payload: RetryFiveError,
  ask: (step: RetryFiveStep, failed: RetryFiveFailed) => Promise<RetryFiveAction>,
): Promise<RetryFiveAction> {
  const { failure, provider } = payload
  // Where there is no guard, the failure alone must tell its origin.
  const failed = retryFiveFailed.get(agent) ?? { origin: retryFiveOriginOf(failure, { provider, requests: 0 }), failure, requests: 1 }
  const step = retryFiveCount(retryFiveStep(agent, payload), failed)
  retryFiveFailed.delete(agent)
  retryFiveSteps.set(agent, step)
  const asked = step.open ? ask(step, failed) : undefined
  if (step.kept === undefined) return asked
  step.open = (await asked?.catch(() => undefined))?.kind === 'retry'
  return { kind: 'retry' }
}
