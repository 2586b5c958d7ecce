// The plugins, tools and users that cases put around the loop.

import { resolve } from 'node:path'
import { KEY, MODEL, OTHER_PROVIDER, PROVIDERS } from './harness.mjs'
import { ANSWER, complaint, PARTIAL, PROMPT, TOOL, TOOL_RESULT } from './replies.mjs'

/**
 * @typedef {import('./trial.mjs').Trial} Trial
 * @typedef {(trial: Trial) => unknown} Actor
 * @typedef {AsyncIterable<any>} Stream
 */

/** @type {(trial: Trial, code?: string) => Error} */
const upstreamError = (trial, code) => Object.assign(new Error(complaint(trial.attempts.length)), code && { code })

/**
 * Mounts llm/stream middleware, outside the harness's own check of the stream.
 * @type {(wrap: (next: () => Stream, trial: Trial, options: any) => Stream) => Actor}
 */
export const middleware = wrap => trial => trial.ctx.on('llm/stream',
  (/** @type {any} */ options, /** @type {() => Stream} */ next) => wrap(next, trial, options), { global: true, prepend: true })

export const throwsWhenMade = middleware((_next, trial) => { throw upstreamError(trial) })

/** @type {(end: (trial: Trial) => object[]) => Actor} */
const replacesFinish = end => middleware(async function* (next, trial) {
  for await (const chunk of next()) yield* chunk.type === 'finish' ? end(trial) : [chunk]
})

/** @type {(code?: string) => Actor} */
export const throwsWhenRead = code => replacesFinish(trial => { throw upstreamError(trial, code) })
export const throwsNoMessage = replacesFinish(() => { throw new Error('') })
export const dropsFinish = replacesFinish(() => [])
export const abortsUnasked = replacesFinish(trial =>
  [{ type: 'finish', reason: { kind: 'aborted', failure: { message: complaint(trial.attempts.length), code: 'ABORTED' } } }])

/** Fails where a shipped plugin saves the conversation: at the first read. */
export const fullDisk = middleware(async function* () {
  throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC', syscall: 'write' })
})

/** @type {Actor} Fails there as later releases do once the conversation's file is closed. */
export const closedSession = middleware(async function* () {
  throw Object.assign(new Error('the handle is closed'), { name: 'SessionHandleClosedError' })
})

/** @type {(code: string, message?: string) => Actor} Serves the unregistered provider with an adapter that fails as one of a later release does. */
export const failingAdapter = (code, message = 'it failed') => async trial => {
  const { LlmAdapter, LlmError } = await trial.packages.load('dsh-llm')
  trial.ctx.llm.registerAdapter([UNREGISTERED], Object.assign(new LlmAdapter(), { stream() { throw new LlmError(message, code) } }))
}

/** Has too many pictures for every request, and a plugin that removes some twice. */
export async function imageOffload(/** @type {Trial} */ trial) {
  const { LlmError } = await trial.packages.load('dsh-llm')
  const error = new LlmError('too many pictures', 'IMAGE_OFFLOAD_REQUIRED', { offloadImages: 1 })
  const read = async () => { throw error }
  trial.ctx.provide('attachments', { readImage: read, readImageRequest: read, imageHostPath() {} })
  trial.ctx.on('agent/request-error', async (/** @type {any} */ { failure }, /** @type {() => unknown} */ next) =>
    failure.offloadImages === error.failure.offloadImages && trial.attempts.length < 3 ? { kind: 'retry' } : next())
}

/** A provider that no adapter has registered, and that so has no policy. */
export const UNREGISTERED = 'unregistered'

/** Serves the unregistered provider through the real adapter. */
export const relay = middleware((next, trial, options) => options.provider === UNREGISTERED
  ? trial.ctx.llm.stream({ ...options, provider: PROVIDERS[trial.scenario.adapter], sessionId: undefined })
  : next())

/** Serves the unregistered provider with somebody else's adapter, which throws. */
export async function throwingAdapter(/** @type {Trial} */ trial) {
  const { LlmAdapter } = await trial.packages.load('dsh-llm')
  trial.ctx.llm.registerAdapter([UNREGISTERED], Object.assign(new LlmAdapter(), { stream() { throw upstreamError(trial) } }))
}

/** @type {(change: (trial: Trial) => object) => Actor} */
export const changesRequest = change => trial => trial.ctx.on('agent/request',
  async (/** @type {unknown} */ _payload, /** @type {() => Promise<object>} */ next) => ({ ...await next(), ...change(trial) }))

export const swapsProvider = changesRequest(trial => ({ provider: trial.attempts.length % 2 ? OTHER_PROVIDER : trial.route.provider }))

/** @type {Actor} */
export const alwaysRetries = trial => trial.ctx.on('agent/request-error', async () => ({ kind: 'retry' }))

/** Switches to the other provider once the listeners after it have given up, if it can read the provider's policy. */
export function failsOver(/** @type {Trial} */ trial) {
  let { provider } = trial.route
  changesRequest(() => ({ provider }))(trial)
  trial.ctx.on('agent/request-error', async (/** @type {any} */ { retryPolicy }, /** @type {() => unknown} */ next) => {
    const action = await next()
    if (action || !retryPolicy?.retryableCodes.includes('SERVER')) return action
    provider = OTHER_PROVIDER
    return { kind: 'retry' }
  })
}

/** @type {(expected: boolean) => (trial: Trial) => true | string} */
export const failedOver = expected => trial =>
  (trial.all('request/header').at(-1).header.config.provider === OTHER_PROVIDER) === expected || `the provider was ${expected ? 'not ' : ''}switched`

/** Reads the first chunk by hand, and hands on the rest. */
export const peeks = middleware(async function* (next) {
  const reads = /** @type {AsyncGenerator} */ (next()[Symbol.asyncIterator]())
  yield (await reads.next()).value
  yield* reads
})

/** @type {Actor} */
export const recoveryThrows = trial => trial.ctx.on('agent/request-error', async () => { throw new Error('a broken plugin') })

/** @type {(options?: { fails?: boolean, required?: true }) => Actor} `required` is said of its one argument. */
export const tool = ({ fails, required } = {}) => async trial => {
  const { defineTool } = await trial.packages.load('dsh-tools')
  trial.ctx.tools.register(defineTool({
    name: TOOL,
    description: 'Counts its runs.',
    parameters: { text: { type: 'string', ...required && { required } } },
    output: { schema: { type: 'string' }, render: (/** @type {unknown} */ _args, /** @type {string} */ text) => [{ type: 'text', text }] },
    async execute(/** @type {{ text?: string }} */ { text = '' }) {
      trial.toolRuns++
      if (fails) throw new Error(TOOL_RESULT)
      return `${TOOL_RESULT}:${text}`
    },
  }))
}

/** @param {Trial} trial */
export const toolResultSent = ({ server }) =>
  server.requests.slice(1).every(body => body.includes(TOOL_RESULT)) || "the tool's result was not sent"

/** @type {(adapter: import('./harness.mjs').Adapter) => object} The settings of a provider whose model takes pictures. */
export const seesPictures = adapter => ({ models: [{ id: MODEL, [adapter === 'pi-ai' ? 'input' : 'inputModalities']: ['text', 'image'] }] })

/** A message with a picture. */
export const PICTURE = [{
  type: 'image',
  attachment: { attachmentId: `sha256:${'0'.repeat(64)}`, mediaType: 'image/png', bytes: 1, width: 1, height: 1 },
}]

/** @param {Trial} trial */
export const pictureBecameText = ({ server: { requests: [body] } }) =>
  (/image omitted/i.test(body) && !/"type":"image/.test(body)) || 'the picture was not replaced by text'

/** @param {Trial} trial */
export async function unreadableAttachments(trial) {
  const { AttachmentError } = await trial.packages.load('dsh-attachment')
  const read = async () => { throw new AttachmentError('the picture cannot be read', 'ATTACHMENT_READ_FAILED') }
  trial.ctx.provide('attachments', { readImage: read, readImageRequest: read, imageHostPath() {} })
}

/** @type {Actor} */
export const cancel = trial => trial.agent.cancel({ kind: 'user' })
/** @type {Actor} */
export const quit = trial => trial.harness.quit()

/**
 * Runs a turn, and interrupts its second request or the wait after that.
 * @type {(interrupt: Actor, moment: 'request' | 'wait') => Actor}
 */
export const interrupts = (interrupt, moment) => async trial => {
  const onSecond = () => trial.server.requests.length === 2 && trial.interrupt(interrupt)
  // Not before the reply begins: fetch then adds a stack to the reason, and rc.8 cannot log the turn's end.
  middleware(async function* (next) {
    for await (const chunk of next()) {
      yield chunk
      if (moment === 'request' && chunk.type === 'text-delta') setImmediate(onSecond)
    }
  })(trial)
  // A microtask runs after the wait's timer is set and before it can fire.
  trial.ctx.on('session/event', (/** @type {unknown} */ _session, /** @type {any} */ event) => {
    if (moment === 'wait' && event.type === 'llm/retry') queueMicrotask(onSecond)
  })
  await trial.say(await trial.open())
  // Long enough for the retry that must not come.
  await trial.clock.settle()
}

/** @param {Trial} trial */
export const stoppedAtOnce = trial => trial.all('llm/retry-started').length < 2 || 'a retry began after the stop'

/** @param {Trial} trial */
export async function twoTurns(trial) {
  const agent = await trial.open()
  // Long enough for a summary to be shorter.
  await trial.say(agent, [{ type: 'text', text: `${PROMPT} `.repeat(400) }])
  await trial.say(agent)
}

/** @type {Actor} */
export const twoConversations = trial => Promise.all(['one', 'two'].map(async id => trial.say(await trial.open(id))))

/** @type {Actor} */
export const compaction = trial => trial.harness.mount('dsh-compaction-basic')

/** @param {Trial} trial */
export const compacted = ({ server: { requests } }) => requests[2]?.length < requests[1]?.length || 'the conversation was not compacted'

/** @type {Actor} Keeps conversations in the temporary home, which is the working folder. */
export const persistence = trial => trial.harness.mount('dsh-session-persistence-jsonl', { root: resolve('sessions', trial.scenario.id) })

/** @param {Trial} trial */
export async function converseAndQuit(trial) {
  const agent = await trial.open('kept')
  await trial.say(agent)
  await trial.ctx.sessions.flush?.(agent.session)
  await trial.harness.quit()
}

/** @param {Trial} trial */
export async function resume(trial) {
  const { agent } = await trial.ctx.agents.resume({ resumeSessionId: 'kept', agentOptions: trial.route })
  await trial.say(agent)
}

/** @param {Trial} trial */
export async function restarts(trial) {
  await converseAndQuit(trial)
  await trial.boot()
  await resume(trial)
}

/** @param {Trial} trial */
export const historySent = ({ server }) => server.requests.at(-1)?.includes(ANSWER) || 'the reopened conversation lost its history'

/** @param {Trial} trial */
export function logsAreClean(trial) {
  const logs = trial.logged + JSON.stringify([trial.all('llm/retry'), trial.all('llm/retry-started')])
  if ((logs + JSON.stringify(trial.events)).includes(KEY)) return 'the credential was logged'
  return ![PROMPT, ANSWER, PARTIAL, TOOL_RESULT].some(text => logs.includes(text)) || 'conversation text was logged'
}
