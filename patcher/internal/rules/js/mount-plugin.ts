// The plugin: mounts the retries on an unpatched DSH, through its events. Their
// heart needs only agent/request-error and llm-retry. All else is a layer.

export const name = 'retry-five'

/** Returns the listener that is the heart. `takes` says whether this copy deals with a failure, and `after` is called once it has. */
function retryFiveHeart(ctx: RetryFiveContext, takes: (payload: { agent: object }) => boolean, after: () => void) {
  /** Marks, for every copy, the payloads that we dispatch ourselves. DSH does not promise that its own can be changed. */
  const handedOn = Symbol.for('dsh-retry-five')
  const heart: import('@deepseek-ai/cordis').Events['agent/request-error'] = async function (payload, next) {
    if (handedOn in payload || !takes(payload)) return next()
    const dispatch = async (changes: object, otherwise: () => Promise<RetryFiveAction>) =>
      ctx.waterfall(this ?? null, 'agent/request-error', Object.assign({ [handedOn]: true }, payload, changes), otherwise)
    // llm-retry passes on what it has no retries for. Other listeners may still read the provider's codes.
    const spent = { retryPolicy: payload.retryPolicy && { retryableCodes: [], ...payload.retryPolicy, mode: 'normal', maxRetries: 0 } }
    return retryFiveRecover(payload.agent, payload, (step, failed) => retryFiveDecide(ctx, step, failed, payload, {
      offer: (ours, otherwise) => dispatch(ours ?? spent, otherwise),
      retry: async (ours, otherwise) => retryFiveListener(ctx)?.({ ...payload, ...ours }, otherwise) ?? dispatch(ours, otherwise),
    })).finally(after)
  }
  return heart
}

/** Whether a request is an agent's own next attempt, and not a title, or something that a plugin asks in its name. */
function retryFiveIsAttempt(agent: object, request: RetryFiveRequest): boolean {
  return request.purpose === undefined && Object.isFrozen(request) && request.signal !== undefined
    && request.signal === retryFiveWhere(agent)?.signal && retryFiveWireOf(request) === undefined
}

// This stays last in the module: status takes a file that ends before it for one that was cut short.
export function apply(ctx: RetryFiveContext): void {
  const own = { name, seen: retryFiveSeen }
  const rivals = retryFiveRivals(ctx, own)
  let on = true
  ctx.effect(() => () => { on = false })

  let warned = false
  function works(agent: object): boolean {
    const mine = rivals.atWork(agent) === own
    if (mine && retryFiveHasRetry(ctx)) return true
    retryFiveSeeAnew()
    if (mine && !warned) console.warn('dsh-retry-five: llm-retry is not running in this DSH, so nothing is retried.')
    warned ||= mine
    return false
  }

  const heart = retryFiveHeart(ctx, payload => {
    if ('origin' in payload) rivals.patched(payload.agent)
    return !('origin' in payload) && (retryFiveFailed.has(payload.agent) || Boolean(retryFiveTry(() => works(payload.agent))))
  }, () => keepPlaces())
  const keepPlaces = retryFiveLayers(ctx, own, (request, next) => {
    const agent = retryFiveTry(() => request.sessionId && ctx.get('agents')?.get(request.sessionId))
    if (!agent) return next()
    if (retryFiveIsSummary(request)) return retryFiveTry(() => works(agent)) ? retryFiveSummary(ctx, request, next) : next()
    const guarded = retryFiveTry(() => retryFiveIsAttempt(agent, request) && works(agent))
    return guarded ? retryFiveGuard(ctx, agent, request, next, () => on) : next()
  }, () => ctx.on('agent/request-error', heart, { prepend: true, global: true }))
  retryFiveTry(() => retryFiveCommand(ctx, agent => rivals.atWork(agent, true)))
}
