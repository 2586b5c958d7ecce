// Who gets a failure, and when. Other plugins get each one as they would without
// us, so that compaction, or a switch to another provider, still has its turn.

type RetryFiveError = Omit<Parameters<import('@deepseek-ai/cordis').Events['agent/request-error']>[0], 'agent'>

/** Whether llm-retry would retry a failure by itself, and so keep it from the listeners after it. */
function retryFiveIsListed({ failure, retryPolicy }: RetryFiveError, attempt: number): boolean {
  return retryPolicy?.mode === 'normal' && retryPolicy.retryableCodes.includes(failure.code)
    && attempt <= retryPolicy.maxRetries && (failure.providerRetryAfterMs ?? 0) <= retryPolicy.maxDelayMs
}

/**
 * Decides on a counted failure. `offer` gives it to all listeners in their order, with llm-retry either
 * retrying or standing `aside`. `retry` gives it to llm-retry alone, and else ends in `otherwise`.
 */
async function retryFiveDecide(
  ctx: RetryFiveContext,
  { origin, attempt }: RetryFiveCounted,
  payload: RetryFiveError,
  offer: (aside: boolean) => Promise<RetryFiveAction>,
  retry: (otherwise: () => Promise<RetryFiveAction>) => Promise<RetryFiveAction>,
): Promise<RetryFiveAction> {
  if (origin === 'local') return offer(true)
  if (origin === 'doubt') return retry(async () => undefined)
  if (retryFiveIsListed(payload, attempt)) return offer(false)

  const action = await offer(true).catch(error => {
    ctx.logger.warn('dsh-retry-five: ignored a failure of another recovery plugin: %o', error)
    return undefined
  })
  const repaired = action?.kind === 'retry' && /^(CONTEXT_WINDOW_EXCEEDED|IMAGE_OFFLOAD_REQUIRED)$/.test(payload.failure.code)
  return repaired ? action : retry(async () => action)
}
