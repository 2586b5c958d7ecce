// The plugins, tools and users that cases put around the loop, beyond those of the shipped rows.

import { changesRequest, middleware, replacesFinish, upstreamError } from '../../js/actors.mjs'
import { OTHER_PROVIDER, PROVIDERS } from '../../js/harness.mjs'
import { complaint } from '../../js/replies.mjs'

export * from '../../js/actors.mjs'

export const throwsWhenMade = middleware((_next, trial) => { throw upstreamError(trial) })

export const throwsNoMessage = replacesFinish(() => { throw new Error('') })
export const dropsFinish = replacesFinish(() => [])
export const abortsUnasked = replacesFinish(trial =>
  [{ type: 'finish', reason: { kind: 'aborted', failure: { message: complaint(trial.attempts.length), code: 'ABORTED' } } }])

/** Fails there as later releases do once the conversation's file is closed. */
export const closedSession = middleware(async function* () {
  throw Object.assign(new Error('the handle is closed'), { name: 'SessionHandleClosedError' })
})

/** Serves the unregistered provider with an adapter that fails as one of a later release does. */
export const failingAdapter = (code, message = 'it failed') => async trial => {
  const { LlmAdapter, LlmError } = await trial.packages.load('dsh-llm')
  trial.ctx.llm.registerAdapter([UNREGISTERED], Object.assign(new LlmAdapter(), { stream() { throw new LlmError(message, code) } }))
}

/** A provider that no adapter has registered, and that so has no policy. */
export const UNREGISTERED = 'unregistered'

/** Serves the unregistered provider through the real adapter. */
export const relay = middleware((next, trial, options) => options.provider === UNREGISTERED
  ? trial.ctx.llm.stream({ ...options, provider: PROVIDERS[trial.scenario.adapter], sessionId: undefined })
  : next())

/** Serves the unregistered provider with somebody else's adapter, which throws. */
export async function throwingAdapter(trial) {
  const { LlmAdapter } = await trial.packages.load('dsh-llm')
  trial.ctx.llm.registerAdapter([UNREGISTERED], Object.assign(new LlmAdapter(), { stream() { throw upstreamError(trial) } }))
}

/** Switches to the other provider once the listeners after it have given up, if it can read the provider's policy. */
export function failsOver(trial, reads = policy => policy?.retryableCodes.includes('SERVER')) {
  let { provider } = trial.route
  changesRequest(() => ({ provider }))(trial)
  trial.ctx.on('agent/request-error', async ({ retryPolicy }, next) => {
    const action = await next()
    if (action || !reads(retryPolicy)) return action
    provider = OTHER_PROVIDER
    return { kind: 'retry' }
  })
}

export const failedOver = expected => trial =>
  (trial.all('request/header').at(-1).header.config.provider === OTHER_PROVIDER) === expected || `the provider was ${expected ? 'not ' : ''}switched`

/** Reads the first chunk by hand, and hands on the rest. */
export const peeks = middleware(async function* (next) {
  const reads = next()[Symbol.asyncIterator]()
  yield (await reads.next()).value
  yield* reads
})

export const recoveryThrows = trial => trial.ctx.on('agent/request-error', async () => { throw new Error('a broken plugin') })

export const pictureBecameText = ({ server: { requests: [body] } }) =>
  (/image omitted/i.test(body) && !/"type":"image/.test(body)) || 'the picture was not replaced by text'

export async function unreadableAttachments(trial) {
  const { AttachmentError } = await trial.packages.load('dsh-attachment')
  const read = async () => { throw new AttachmentError('the picture cannot be read', 'ATTACHMENT_READ_FAILED') }
  trial.ctx.provide('attachments', { readImage: read, readImageRequest: read, imageHostPath() {} })
}

export const twoConversations = trial => Promise.all(['one', 'two'].map(async id => trial.say(await trial.open(id))))

/** Sends a failed request again at once, as middleware with a spare route does. */
export const spareRoute = middleware(async function* (next, trial, options) {
  const chunks = await Array.fromAsync(next())
  yield* chunks.at(-1).reason.failure && !options.spare ? trial.ctx.llm.stream({ ...options, messages: [...options.messages], spare: true }) : chunks
})
