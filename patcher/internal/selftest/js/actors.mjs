// The plugins, tools and users that cases put around the loop.

import { resolve } from 'node:path'
import { KEY, MODEL, OTHER_PROVIDER } from './harness.mjs'
import { ANSWER, complaint, PARTIAL, PROMPT, TOOL, TOOL_RESULT } from './replies.mjs'

/**
 * @typedef {import('./trial.mjs').Trial} Trial
 * @typedef {(trial: Trial) => unknown} Actor
 * @typedef {AsyncIterable<any>} Stream
 */

/** @type {(trial: Trial, code?: string) => Error} */
export const upstreamError = (trial, code) => Object.assign(new Error(complaint(trial.attempts.length)), code && { code })

/**
 * Mounts llm/stream middleware, outside the harness's own check of the stream.
 * @type {(wrap: (next: () => Stream, trial: Trial, options: any) => Stream) => Actor}
 */
export const middleware = wrap => trial => trial.need('llm/stream',
  (/** @type {any} */ options, /** @type {() => Stream} */ next) => wrap(next, trial, options), { global: true, prepend: true })

/** @type {(end: (trial: Trial) => object[]) => Actor} */
export const replacesFinish = end => middleware(async function* (next, trial) {
  for await (const chunk of next()) yield* chunk.type === 'finish' ? end(trial) : [chunk]
})

/** @type {(code?: string) => Actor} */
export const throwsWhenRead = code => replacesFinish(trial => { throw upstreamError(trial, code) })

/** Fails where a shipped plugin saves the conversation: at the first read. */
export const fullDisk = middleware(async function* () {
  throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC', syscall: 'write' })
})

/** Has too many pictures for every request, and a plugin that removes some twice. */
export async function imageOffload(/** @type {Trial} */ trial) {
  const { LlmError } = await trial.packages.load('dsh-llm')
  const error = new LlmError('too many pictures', 'IMAGE_OFFLOAD_REQUIRED', { offloadImages: 1 })
  const read = async () => { throw error }
  trial.ctx.provide('attachments', { readImage: read, readImageRequest: read, imageHostPath() {} })
  let repairs = 0
  trial.ctx.on('agent/request-error', async (/** @type {any} */ { failure }, /** @type {() => unknown} */ next) =>
    failure.offloadImages === error.failure.offloadImages && ++repairs < 3 ? { kind: 'retry' } : next())
}

/** @type {(change: (trial: Trial) => object) => Actor} */
export const changesRequest = change => trial => trial.need('agent/request',
  async (/** @type {unknown} */ _payload, /** @type {() => Promise<object>} */ next) => ({ ...await next(), ...change(trial) }))

export const swapsProvider = changesRequest(trial => ({ provider: trial.attempts.length % 2 ? OTHER_PROVIDER : trial.route.provider }))

/** @type {Actor} */
export const alwaysRetries = trial => trial.ctx.on('agent/request-error', async () => ({ kind: 'retry' }))

/** @type {(options?: { fails?: boolean }) => Actor} Its one parameter is optional, so it would run on {}. */
export const tool = ({ fails } = {}) => async trial => {
  const { defineTool } = await trial.packages.load('dsh-tools')
  trial.ctx.tools.register(defineTool({
    name: TOOL,
    description: 'Counts its runs.',
    parameters: { text: { type: 'string' } },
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

/** @type {Actor} */
export const cancel = trial => trial.agent.cancel({ kind: 'user' })
/** @type {Actor} */
export const quit = trial => trial.harness.quit()

/**
 * Runs a turn, and interrupts its second request or the wait after that.
 * @type {(interrupt: Actor, moment: 'request' | 'wait') => Actor}
 */
export const interrupts = (interrupt, moment) => async trial => {
  const onSecond = () => {
    if (trial.server.requests.length !== 2) return
    trial.seenAtInterrupt = 2
    trial.clock.hurried = true
    interrupt(trial)
  }
  // Not before the reply begins: fetch then adds a stack to the reason, and rc.8 cannot log the turn's end.
  if (moment === 'request') trial.server.on('request', () => trial.server.requests.length === 2 && trial.clock.settle().then(onSecond))
  // A microtask runs after the wait's timer is set and before it can fire.
  trial.ctx.on('session/event', (/** @type {unknown} */ _session, /** @type {any} */ event) => {
    if (moment === 'wait' && event.type === 'llm/retry') queueMicrotask(onSecond)
  })
  await trial.say(await trial.open())
  // Long enough for the retry that must not come.
  await trial.clock.settle()
}

export async function twoTurns(/** @type {Trial} */ trial) {
  const agent = await trial.open()
  // Long enough for a summary to be shorter.
  await trial.say(agent, [{ type: 'text', text: `${PROMPT} `.repeat(400) }])
  await trial.say(agent)
}

/** @type {Actor} */
export const compaction = trial => trial.harness.mount('dsh-compaction-basic')

/** @param {Trial} trial */
export const compacted = ({ server: { requests } }) => requests[2]?.length < requests[1]?.length || 'the conversation was not compacted'

/** @type {Actor} Keeps conversations in the temporary home, which is the working folder. */
export const persistence = trial => trial.harness.mount('dsh-session-persistence-jsonl', { root: resolve('sessions', trial.scenario.id) })

export async function converseAndQuit(/** @type {Trial} */ trial) {
  const agent = await trial.open('kept')
  await trial.say(agent)
  await trial.ctx.sessions.flush?.(agent.session)
  await trial.harness.quit()
}

export async function resume(/** @type {Trial} */ trial) {
  const { agent } = await trial.ctx.agents.resume({ resumeSessionId: 'kept', agentOptions: trial.route })
  await trial.say(agent)
}

export async function restarts(/** @type {Trial} */ trial) {
  await converseAndQuit(trial)
  await trial.boot()
  await resume(trial)
}

/** @param {Trial} trial */
export const historySent = ({ server }) => server.requests.at(-1)?.includes(ANSWER) || 'the reopened conversation lost its history'

/** @param {Trial} trial */
export const logsDoubt = trial => trial.all('llm/retry').some(({ failure }) => failure.code === 'DOUBTFUL_REPLY') || 'no doubt was logged'

/** @type {(count: number) => (trial: Trial) => true | string} */
export const attempts = count => ({ attempts }) => attempts.length === count || `there were ${attempts.length} attempts, not ${count}`

/** @type {Actor} */
export const unreadableKeys = trial => trial.ctx.provide('credentials', { resolve: async () => { throw new Error('it cannot be read') } })

export function logsAreClean(/** @type {Trial} */ trial) {
  const logs = trial.logged + JSON.stringify([trial.all('llm/retry'), trial.all('llm/retry-started')])
  if ((logs + JSON.stringify(trial.events)).includes(KEY)) return 'the credential was logged'
  return ![PROMPT, ANSWER, PARTIAL, TOOL_RESULT].some(text => logs.includes(text)) || 'conversation text was logged'
}
