// Runs one case, and records what happened. The record is made from events as
// they are emitted, since releases differ in how their log is read.

import { AsyncLocalStorage } from 'node:async_hooks'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { inspect } from 'node:util'
import { Clock, useClock } from './clock.mjs'
import { boot, MODEL, OTHER_PROVIDER, PROVIDERS } from './harness.mjs'
import { describe, noteShortage, PAUSE_MS, shortage } from './machine.mjs'
import { PROMPT } from './replies.mjs'
import { ModelServer } from './server.mjs'
import { judge } from './verdict.mjs'

/**
 * @typedef {import('./table.mjs').Case} Case
 * @typedef {import('./verdict.mjs').Verdict & { seen: number, trouble?: import('./machine.mjs').Trouble }} Result
 *
 * @typedef {object} Attempt One stream that the loop asked for.
 * @property {number} number Which of its step's attempts it is, from 1.
 * @property {number} [delayMs] The wait that was logged before it.
 * @property {number} [waitedMs] The time since that wait was logged, on the test's clock.
 * @property {{ message: string, code?: string }} [failure] What the loop was handed, if it failed.
 *
 * @typedef {{ number: number, reading?: boolean, delayMs?: number, elapsed?: () => number }} Step What is known of its last attempt.
 */

/**
 * A case is hung after this many timer ticks with no event: 15 s, well above the longest wait, or 3 s
 * if the clock has shortened its timeout. A starved or suspended process misses ticks, so it gets longer.
 */
const PATIENCE = 60
const SHORT_PATIENCE = 12
const TICK_MS = 250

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
  process.on('uncaughtException', error => current.getStore()?.stop(`nothing caught ${describe(error)}`, true))
  useClock(() => current.getStore()?.clock)

  const { fetch } = globalThis
  // The patch trusts the wire only where fetch is Node's own, so it stays that in all other cases.
  Object.defineProperty(globalThis, 'fetch', {
    get() {
      const wrap = current.getStore()?.scenario.fetch
      if (!wrap) return fetch
      return (/** @type {string} */ url, /** @type {object} */ init) => wrap(more => fetch(url, { ...init, ...more }), String(url))
    },
    set: value => Object.defineProperty(globalThis, 'fetch', { value, writable: true }),
  })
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
  /** An error was thrown that the case has no place for. */
  broke = false
  /** @type {import('./harness.mjs').Harness} Set by boot. */
  harness = /** @type {any} */ (undefined)
  /** @type {any} The agent that spoke last. */
  agent
  /** @type {PromiseWithResolvers<string>} */
  #stopped = Promise.withResolvers()
  /** @type {Map<string, boolean>} The events that the case needs, and whether this release has emitted each. */
  needs = new Map()
  /** @type {Map<string, Step>} The open step of each conversation. */
  #steps = new Map()
  #idleTicks = 0
  #lastTick = Date.now()
  #paused = false

  /**
   * @param {Case} scenario
   * @param {import('./packages.mjs').Packages} packages
   * @param {import('./actors.mjs').Actor} [control] For a control run, what stands in for the patch.
   */
  constructor(scenario, packages, control) {
    this.scenario = scenario
    this.packages = packages
    this.control = control
    this.server = new ModelServer(scenario.script, scenario)
    this.clock = new Clock({ ...scenario, stalls: () => this.server.open !== undefined })
    this.home = join(packages.temp, 'homes', scenario.id)
    // Without its layer, a case goes on for as long as the heart does.
    this.limit = scenario.layer ? 2 * scenario.requests + 12 : scenario.requests
    if (scenario.unsent) this.needs.set('llm/stream', false)
    this.route = { provider: scenario.catalog ?? PROVIDERS[scenario.adapter], model: MODEL, ...scenario.route }
  }

  get ctx() {
    return this.harness.ctx
  }

  /** The number of requests so far. */
  get seen() {
    return this.scenario.unsent ? this.attempts.length : this.server.requests.length
  }

  /**
   * Listens to an event that a release may have dropped. A case that never hears it is not driven, and has done no harm.
   * @type {(event: string, listener: (...args: any[]) => unknown, options?: object) => unknown}
   */
  need(event, listener, options) {
    if (!this.needs.has(event)) this.needs.set(event, false)
    return this.ctx.on(event, (/** @type {unknown[]} */ ...args) => {
      this.needs.set(event, true)
      return listener(...args)
    }, options)
  }

  /** Starts DSH. A case calls it again to restart the app. */
  async boot() {
    const { adapter, catalog, provider = {}, invariants = true, pluginLast, home = {}, beforeRetry, setUp } = this.scenario
    for (const [name, content] of Object.entries(home)) {
      mkdirSync(this.home, { recursive: true })
      writeFileSync(join(this.home, name), content)
    }
    const custom = { api: 'openai-completions', ...provider }
    const providers = catalog ? { [catalog]: provider } : { [PROVIDERS['pi-ai']]: custom, [OTHER_PROVIDER]: custom }
    await boot(this.packages, {
      url: this.server.url, home: this.home, invariants, pluginLast,
      ...adapter === 'deepseek' ? { deepseek: provider } : { providers },
      beforeRetry: harness => {
        this.harness = harness
        return beforeRetry?.(this)
      },
      afterRetry: async () => {
        await setUp?.(this)
        this.#watch()
      },
    })
    this.control?.(this)
  }

  /** Starts a conversation, and returns its agent. */
  open(id = 'conversation') {
    return this.harness.create(id, this.route)
  }

  /** @type {(agent: any, content?: object[]) => Promise<void>} Runs one turn. */
  say(agent, content = [{ type: 'text', text: PROMPT }]) {
    this.agent = agent
    return this.harness.say(agent, content)
  }

  /** Returns the data of the events of one type. */
  all(/** @type {string} */ type) {
    return this.events.filter(event => event.type === type).map(event => event.data)
  }

  log(/** @type {unknown} */ entry) {
    this.logged += inspect(entry, { depth: 12, maxStringLength: null, maxArrayLength: null })
  }

  /** Ends the case as failed. */
  stop(/** @type {string} */ why, broke = false) {
    this.broke ||= broke
    this.#stopped.resolve(why)
  }

  /** @returns {Promise<Result>} */
  async run() {
    const { scenario, server } = this
    const ticker = setInterval(() => this.#tick(), TICK_MS)
    server.on('summary', () => { this.clock.afterSummary = true })
    // Where a release has no event for a stream, each request is taken for an attempt.
    server.on('request', () => this.needs.get('llm/stream') || this.#begin([...this.#steps.values()].at(-1) ?? { number: 0 }))
    const drive = async () => {
      await server.listen()
      await this.boot()
      await (scenario.drive ? scenario.drive(this) : this.say(await this.open(), scenario.content))
      if (scenario.shorten) await this.clock.settle()
      return judge(this)
    }
    const driven = drive().catch(error => {
      noteShortage(error)
      this.broke = true
      return judge(this, `it could not be run (${describe(error)})`)
    })
    /** @type {Result} */
    const result = { ...await Promise.race([driven, this.#stopped.promise.then(why => judge(this, why))]), seen: this.seen }
    if (!result.passed) {
      this.#tick()
      result.trouble = shortage(this.packages.temp) ?? (this.#paused ? 'paused' : undefined)
      // A pause can make a good answer time out, and so be asked for again.
      result.harm &&= !this.#paused
    }
    clearInterval(ticker)
    // A case that was stopped would go on using the processor.
    this.harness?.quit().catch(() => {})
    server.close()
    return result
  }

  #tick() {
    this.#paused ||= Date.now() - this.#lastTick > PAUSE_MS
    this.#lastTick = Date.now()
    if (++this.#idleTicks > (this.scenario.shorten && this.server.open ? SHORT_PATIENCE : PATIENCE)) this.stop('it hung')
    // An SDK that retries by itself waits in real time.
    if (this.seen > this.limit) this.stop('it went on retrying')
  }

  /** Notes a step's next attempt. */
  #begin(/** @type {Step} */ step) {
    /** @type {Attempt} */
    const attempt = { number: ++step.number, delayMs: step.delayMs, waitedMs: step.elapsed?.() }
    step.delayMs = step.elapsed = undefined
    this.attempts.push(attempt)
    return attempt
  }

  #watch() {
    const { ctx, server, clock } = this
    ctx.logger.exporter?.({ levels: { default: 3 }, export: (/** @type {any} */ message) => this.log(message.args) })

    ctx.on('session/event', (/** @type {any} */ session, /** @type {any} */ event) => {
      this.#idleTicks = 0
      this.events.push(event)
      clock.afterSummary = false
      if (event.type === 'step/start') this.#steps.set(session.id, { number: 0 })
      if (event.type === 'compaction/start') server.purpose = 'compaction'
      if (event.type === 'compaction/end') server.purpose = undefined
      if (event.type !== 'llm/retry') return
      const { delayMs } = event.data
      server.open = undefined
      Object.assign(this.#steps.get(session.id) ?? {}, { reading: false, delayMs, elapsed: clock.expect(delayMs) })
    })

    ctx.on('llm/stream', (/** @type {any} */ { purpose, sessionId }, /** @type {() => AsyncIterable<any>} */ next) => {
      this.needs.set('llm/stream', true)
      this.#idleTicks = 0
      clock.afterSummary = false
      server.purpose = purpose
      const step = this.#steps.get(sessionId)
      // A stream that is asked for within another is a copy of the same attempt.
      if (!step || step.reading || purpose !== undefined) return next()
      // One request too many is let through, so that the count shows it.
      if (this.attempts.length > this.limit) {
        this.stop('it went on retrying')
        return { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) }
      }
      return read(next, this.#begin(step), step)
    }, { global: true, prepend: true })
  }
}

/** @type {(open: () => AsyncIterable<any>, attempt: Attempt, step: Step) => AsyncIterable<any>} Notes how an attempt ends. */
function read(open, attempt, step) {
  step.reading = true
  const stream = open()
  return (async function* () {
    try {
      for await (const chunk of stream) {
        if (chunk.type === 'finish') attempt.failure = chunk.reason.failure
        yield chunk
      }
    } finally {
      step.reading = false
    }
  })()
}

export function runCase(/** @type {ConstructorParameters<typeof Trial>} */ ...args) {
  const trial = new Trial(...args)
  return current.run(trial, () => trial.run())
}
