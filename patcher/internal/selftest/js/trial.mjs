// Runs one case, and records what happened. The record is made from events as
// they are emitted, since releases differ in how their log is read.

import { AsyncLocalStorage } from 'node:async_hooks'
import { inspect } from 'node:util'
import { Clock } from './clock.mjs'
import { Harness, MODEL, PROVIDERS } from './harness.mjs'
import { noteShortage, PAUSE_MS, shortage } from './machine.mjs'
import { describe } from './redact.mjs'
import { PROMPT } from './replies.mjs'
import { ModelServer } from './server.mjs'
import { harm, problems } from './verdict.mjs'

/**
 * @typedef {import('./cases.mjs').Case} Case
 *
 * @typedef {object} Result
 * @property {boolean} passed
 * @property {number} seen
 * @property {string} detail
 * @property {boolean} [harm] It failed in a way that nothing excuses.
 * @property {import('./machine.mjs').Trouble} [trouble] It failed, and the machine may be why.
 *
 * @typedef {object} Attempt One stream that the loop asked for.
 * @property {number} number Which of its step's attempts it is, from 1.
 * @property {number} [delayMs] The wait that was logged before it.
 * @property {number} [waitedMs] The time since that wait was logged, on the test's clock.
 * @property {{ message: string, code?: string }} [failure] What the loop was handed, if it failed.
 */

/**
 * A case is hung after this many timer ticks with no event: 15 s, well above the
 * longest wait. A starved or suspended process misses ticks, so it gets longer.
 */
const PATIENCE = 60
const TICK_MS = 250

export { IDLE_TIMEOUT_MS } from './clock.mjs'

/** @type {AsyncLocalStorage<Trial>} */
const current = new AsyncLocalStorage()

/**
 * Hands what the packages do through globals to the case that made them do it. Call it before they load.
 * @param {(args: unknown[]) => void} onConsole Gets what is logged outside any case.
 */
export function captureStrays(onConsole) {
  for (const level of /** @type {const} */ (['log', 'info', 'warn', 'error', 'debug'])) {
    console[level] = (...args) => (current.getStore() ?? { log: onConsole }).log(args)
  }
  process.on('uncaughtException', error => current.getStore()?.stop(`nothing caught ${describe(error)}`))

  const { fetch, setTimeout } = globalThis
  // The patch trusts the wire only where fetch is Node's own, so it stays that in all other cases.
  Object.defineProperty(globalThis, 'fetch', {
    get() {
      const wrap = current.getStore()?.scenario.fetch
      return wrap ? (/** @type {string} */ url, /** @type {object} */ init) => wrap(options => fetch(url, { ...init, ...options }), String(url)) : fetch
    },
    set: value => Object.defineProperty(globalThis, 'fetch', { value, writable: true }),
  })
  /** @type {(callback: (...args: unknown[]) => void, ms?: number, ...args: unknown[]) => NodeJS.Timeout} */
  const onOwnClock = (callback, ms = 1, ...args) =>
    current.getStore()?.clock.setTimeout(() => callback(...args), ms) ?? setTimeout(callback, ms, ...args)
  Object.assign(globalThis, { setTimeout: Object.defineProperties(onOwnClock, Object.getOwnPropertyDescriptors(setTimeout)) })
}

/** One run of one case. */
export class Trial {
  /** @type {Attempt[]} */
  attempts = []
  /** @type {{ type: string, data: any }[]} The events of all its conversations. */
  events = []
  /** What went to the app's logger or the console. */
  logged = ''
  toolRuns = 0
  /** The requests that the server had when the user stopped the turn. */
  seenAtInterrupt = Infinity
  /** @type {Harness} Set by boot. */
  harness = /** @type {any} */ (undefined)
  /** @type {any} The agent that spoke last. */
  agent
  /** @type {PromiseWithResolvers<string>} */
  #stopped = Promise.withResolvers()
  #idleTicks = 0
  #lastTick = Date.now()
  #paused = false

  /**
   * @param {Case} scenario
   * @param {import('./packages.mjs').Packages} packages
   * @param {boolean} control
   */
  constructor(scenario, packages, control) {
    this.scenario = scenario
    this.packages = packages
    this.control = control
    this.server = new ModelServer(scenario.script, scenario.http2 ?? false)
    this.clock = new Clock(scenario.realWait ?? false, () => this.server.requests.length >= this.attempts.length)
    this.route = { provider: scenario.catalog ?? PROVIDERS[scenario.adapter], model: MODEL, ...scenario.route }
  }

  get ctx() {
    return this.harness.ctx
  }

  /** The number of requests so far. */
  get seen() {
    return this.scenario.unsent ? this.attempts.length : this.server.requests.length
  }

  /** Starts a harness. A case calls it again to restart the app. */
  async boot() {
    const { scenario } = this
    const harness = this.harness = await Harness.start(this.packages, scenario.invariants ?? true)
    if (!scenario.pluginLast) await harness.mountOurs()
    await harness.mountAdapter(scenario.adapter, this.server.url, scenario.provider, scenario.catalog)
    await scenario.beforeRetry?.(this)
    await harness.mount('dsh-llm-retry')
    await scenario.setUp?.(this)
    await harness.mount('dsh-agent-loop', { agents: [] })
    this.#watch()
    if (scenario.pluginLast) await harness.mountOurs()
    if (this.control && scenario.unpatched !== 'same') this.#standIn()
  }

  /** Starts a conversation, and returns its agent. */
  open(id = 'conversation') {
    return this.harness.create(id, this.route)
  }

  /**
   * Runs one turn.
   * @param {any} agent
   * @param {object[]} content
   */
  say(agent, content = [{ type: 'text', text: PROMPT }]) {
    this.agent = agent
    return this.harness.say(agent, content)
  }

  /** Stops the turn as a user does, by a cancel or a quit. */
  interrupt(/** @type {(trial: Trial) => unknown} */ how) {
    this.seenAtInterrupt = this.server.requests.length
    this.clock.hurry()
    return how(this)
  }

  /** Returns the data of the events of one type. */
  all(/** @type {string} */ type) {
    return this.events.filter(event => event.type === type).map(event => event.data)
  }

  log(/** @type {unknown} */ entry) {
    this.logged += inspect(entry, { depth: 12, maxStringLength: null, maxArrayLength: null })
  }

  /** Ends the case as failed. */
  stop(/** @type {string} */ why) {
    this.#stopped.resolve(why)
  }

  /** @returns {Promise<Result>} */
  async run() {
    const { scenario } = this
    const ticker = setInterval(() => this.#tick(), TICK_MS)
    const drive = async () => {
      await this.server.listen()
      await this.boot()
      await (scenario.drive ? scenario.drive(this) : this.say(await this.open(), scenario.content))
      return problems(this).join('; ')
    }
    const driven = drive().catch(error => {
      noteShortage(error)
      return `it could not be run (${describe(error)})`
    })
    const result = this.#result(await Promise.race([driven, this.#stopped.promise]))
    clearInterval(ticker)
    // A case that was stopped would go on using the processor.
    this.harness?.quit().catch(() => {})
    this.server.close()
    return result
  }

  /**
   * @param {string} detail What was wrong, besides the count.
   * @returns {Result}
   */
  #result(detail) {
    const { scenario, seen } = this
    const harmful = harm(this)
    const passed = this.control && scenario.unpatched === 'unseen'
      ? seen > 0 && (!detail || harmful)
      : seen === scenario.requests && !detail && !harmful
    if (passed) return { passed: true, seen, detail: '' }

    this.#tick()
    const trouble = shortage(this.packages.temp) ?? (this.#paused ? 'paused' : undefined)
    // A pause can make a good answer time out, and so be asked for again.
    return { passed: false, seen, detail: detail || (harmful ?? ''), harm: harmful !== undefined && !this.#paused, trouble }
  }

  #tick() {
    this.#paused ||= Date.now() - this.#lastTick > PAUSE_MS
    this.#lastTick = Date.now()
    if (++this.#idleTicks > PATIENCE) this.stop('it hung')
    // An SDK that retries by itself waits in real time.
    if (this.seen > this.scenario.requests) this.stop('it went on retrying')
  }

  #watch() {
    const { ctx } = this
    ctx.logger.exporter?.({ levels: { default: 3 }, export: (/** @type {any} */ message) => this.log(message.args) })

    /** @type {Map<string, { number: number, wait?: import('./clock.mjs').Wait }>} The open step of each conversation. */
    const steps = new Map()
    ctx.on('session/event', (/** @type {any} */ session, /** @type {any} */ event) => {
      this.#idleTicks = 0
      this.events.push(event)
      if (event.type === 'step/start') steps.set(session.id, { number: 0 })
      if (event.type !== 'llm/retry') return
      Object.assign(steps.get(session.id) ?? {}, { wait: this.clock.expect(event.data.delayMs) })
    })

    ctx.on('llm/stream', (/** @type {any} */ options, /** @type {() => AsyncIterable<any>} */ next) => {
      this.server.summarising = options.purpose !== undefined
      const step = steps.get(options.sessionId)
      if (!step || this.server.summarising) return next()
      // One request too many is let through, so that the count shows it.
      if (this.attempts.length > this.scenario.requests) {
        this.stop('it went on retrying')
        return { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) }
      }
      /** @type {Attempt} */
      const attempt = { number: step.number + 1, delayMs: step.wait?.delayMs, waitedMs: step.wait?.elapsedMs }
      steps.set(options.sessionId, { number: attempt.number })
      this.attempts.push(attempt)
      return noteFailure(next(), attempt)
    }, { global: true, prepend: true })
  }

  /**
   * Stands in for the patch, without its waits. If a case passes like this on
   * the unpatched packages, then the test knows how to drive it.
   */
  #standIn() {
    /** @type {Map<string, number>} */
    const failures = new Map()
    this.ctx.on('agent/request-error', async (/** @type {any} */ { agent, turn, step, failure }, /** @type {() => unknown} */ next) => {
      const key = `${agent.session.id} ${turn} ${step}`
      const count = (failures.get(key) ?? 0) + 1
      failures.set(key, count)
      if (count > 5 || this.scenario.requests === 0) return undefined
      if (failure.code === 'CONTEXT_WINDOW_EXCEEDED') await next()
      return { kind: 'retry' }
    }, { prepend: true })
  }
}

/**
 * @param {AsyncIterable<any>} stream
 * @param {Attempt} attempt
 */
async function* noteFailure(stream, attempt) {
  for await (const chunk of stream) {
    if (chunk.type === 'finish') attempt.failure = chunk.reason.failure
    yield chunk
  }
}

/**
 * @param {Case} scenario
 * @param {import('./packages.mjs').Packages} packages
 * @param {boolean} control
 */
export function runCase(scenario, packages, control) {
  const trial = new Trial(scenario, packages, control)
  return current.run(trial, () => trial.run())
}
