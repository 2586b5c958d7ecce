// A failover plugin, which sends the rest of a step to a spare provider.

/** The spare's name. */
export const SPARE = 'spare'

/**
 * Returns a plugin that serves the turns whose script has one of styles.
 * @param turnOf Gives an agent's turn.
 */
export const failoverPlugin = (styles, turnOf) => ctx => {
  ctx.on('agent/request', async ({ agent }, next) => {
    const config = await next()
    const { script, steps, provider } = turnOf(agent)
    return styles.includes(script.failover?.style) ? { ...config, provider: steps.at(-1).switched ? SPARE : provider } : config
  })
  ctx.on('agent/request-error', async ({ agent }, next) => {
    const { script, steps } = turnOf(agent)
    const step = steps.at(-1)
    const style = script.failover?.style
    if (!styles.includes(style) || step.switched) return next()
    const action = style === 'before, if no other retries' ? await next() : undefined
    if (action) return action
    step.switched = true
    return { kind: 'retry' }
  })
}
