// Who gets a failure, and when. Other plugins get each one no later than they would
// without us, so that compaction, or a switch to another provider, still has its turn.

/** The two ways to hand a failure on. Each ends in `otherwise` if nobody answers. */
type RetryFiveWays = {
  /** To all listeners in their order. llm-retry retries by `ours`, and stands aside if that is not given. */
  offer(ours: RetryFiveOurs | undefined, otherwise: () => Promise<RetryFiveAction>): Promise<RetryFiveAction>
  /** To llm-retry alone. */
  retry(ours: RetryFiveOurs, otherwise: () => Promise<RetryFiveAction>): Promise<RetryFiveAction>
}

/** By a turn's signal: the step whose overflow is with the other plugins just now. */
const retryFiveOverflows = new WeakMap<object, RetryFiveStep>()

/** Whether llm-retry would retry a failure by itself, and so keep it from the listeners after it. */
function retryFiveIsListed({ failure, retryPolicy }: RetryFiveError, number: number, overheard = false): boolean {
  return retryPolicy?.mode === 'normal' && retryPolicy.retryableCodes.includes(failure.code)
    && number <= retryPolicy.maxRetries && (overheard || (failure.providerRetryAfterMs ?? 0) <= retryPolicy.maxDelayMs)
}

/** Decides on a failure that a step has counted, while another request may follow. */
async function retryFiveDecide(
  ctx: RetryFiveContext,
  step: RetryFiveStep,
  failed: RetryFiveFailed,
  payload: RetryFiveError,
  ways: RetryFiveWays,
): Promise<RetryFiveAction> {
  const { failure, retryPolicy, signal } = payload
  const decline = async () => undefined
  if (failed.origin === 'local') return ways.offer(undefined, decline)
  const number = step.upstream + step.doubt
  const hintMs = failure.providerRetryAfterMs
  // DSH alone would not have made these requests, so they are nobody else's business.
  if (step.kept) return ways.retry(retryFiveOurs(payload, { number, hintMs }), decline)

  const usual = { number, hintMs, backoff: retryPolicy }
  const last = step.requests === 5
  const patienceMinutes = retryFiveMayPass(failure, failed.status) ? retryFivePatience(ctx) : 0
  const ours = retryFiveOurs(payload, { ...usual, patienceMinutes })
  // Before the last request or a long wait, a spare provider must get its turn.
  const early = !last && (patienceMinutes === 0 || number <= 2)
  if (early && retryFiveTry(() => retryFiveIsListed(payload, number, failed.overheard))) return ways.offer(ours, decline)

  // Under an unlimited policy llm-retry asks those after it first, and those before it never see it decline.
  const unlimited = retryPolicy?.mode === 'always'
  let waited = false
  async function nobody(): Promise<RetryFiveAction> {
    waited = early && unlimited
    return waited ? ways.retry(ours, decline) : undefined
  }
  const overflow = failure.code === 'CONTEXT_WINDOW_EXCEEDED'
  if (overflow) retryFiveTry(() => retryFiveOverflows.set(signal, step))
  const action = await ways.offer(undefined, nobody).catch(error => {
    ctx.logger.warn('dsh-retry-five: ignored a failure of another recovery plugin: %o', error)
    return undefined
  })
  retryFiveOverflows.delete(signal)
  const taken = action?.kind === 'retry'
  if (waited || (taken && (overflow || failure.code === 'IMAGE_OFFLOAD_REQUIRED'))) return action
  // Compaction has done what it can, and each further try would bill a summary. An unlimited policy asks for that.
  if (overflow && step.summarised && !unlimited) return action

  // A provider that has just been switched to need not be waited for.
  const switched = taken && !step.takenUp
  step.takenUp ||= taken
  const waiting = switched ? usual : { ...usual, patienceMinutes, last: last && !taken }
  return ways.retry(retryFiveOurs(payload, waiting), async () => action)
}
