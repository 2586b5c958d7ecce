// The test's own clock. It shortens the timers that a case would otherwise
// spend its time on, and remembers what they were set for.

import { setTimeout } from 'node:timers'
import { setTimeout as sleep } from 'node:timers/promises'

/** A stream idle timeout that every clock shortens. */
export const IDLE_TIMEOUT_MS = 251

/** The default waits before a retry lie between these. */
const SHORTEST_WAIT_MS = 400
const LONGEST_WAIT_MS = 10_000

/** What a shortened timer takes. Code that does not await it has moved on by then. */
const MOMENT_MS = 10

/** Replies cross the loopback within this many turns of the event loop. */
const TURNS = 5

/** Puts the process's timers on the clock that `current` returns when each is set. Call it before the packages load. */
export function useClock(/** @type {() => Clock | undefined} */ current) {
  /** @type {(callback: (...args: unknown[]) => void, ms?: number, ...args: unknown[]) => NodeJS.Timeout} */
  const set = (callback, ms = 1, ...args) => current()?.setTimeout(() => callback(...args), ms) ?? setTimeout(callback, ms, ...args)
  Object.assign(globalThis, { setTimeout: Object.defineProperties(set, Object.getOwnPropertyDescriptors(setTimeout)) })
}

/** A clock for one case or for many. A timer that it does not know takes its real time. */
export class Clock {
  /** @type {number[]} The lengths of the shortened timeouts that ran out. */
  timeouts = []
  /** @type {number[]} The lengths of the waits between a summary's requests. */
  summaryWaits = []
  /** A summary has been asked for, and nothing has followed yet. Its waits are not logged, so this is how they are known. */
  afterSummary = false
  /** Shortens every timer that could be a wait before a retry, logged or not. */
  hurried = false
  /** @type {{ delayMs: number, elapsedMs?: number }[]} The logged waits that have no timer yet. */
  #waits = []
  #options

  /**
   * @param {object} [options]
   * @param {boolean} [options.realWait] The logged waits take their real time.
   * @param {number[]} [options.shorten] The lengths of timeouts that run out as soon as the server stalls, and never otherwise.
   * @param {() => boolean} [options.stalls] Whether the server has the latest request, and has not ended its reply.
   * @param {number} [options.momentMs] What a logged wait takes.
   */
  constructor({ realWait = false, shorten = [], stalls = () => false, momentMs = MOMENT_MS } = {}) {
    this.#options = { realWait, shorten: [IDLE_TIMEOUT_MS, ...shorten], stalls, momentMs }
  }

  /** Notes a logged wait, whose timer is the next of exactly that length. Returns what tells the time since, on this clock. */
  expect(/** @type {number} */ delayMs) {
    const since = performance.now()
    const wait = { delayMs, elapsedMs: undefined }
    if (!this.#options.realWait) this.#waits.push(wait)
    return () => wait.elapsedMs ?? performance.now() - since
  }

  /** Returns once the shortened timers have fired, and what they sent has arrived. */
  async settle() {
    for (let turn = 0; turn < 2 * TURNS; turn++) await sleep(MOMENT_MS)
  }

  /** @type {(callback: () => void, ms: number) => NodeJS.Timeout} */
  setTimeout(callback, ms) {
    const { shorten, stalls, momentMs } = this.#options
    const logged = this.#waits.findLastIndex(({ delayMs }) => delayMs === ms)
    if (logged >= 0) {
      const wait = Object.assign(this.#waits.splice(logged, 1)[0], { elapsedMs: 0 })
      return setTimeout(() => {
        wait.elapsedMs = ms
        callback()
      }, Math.min(ms, momentMs))
    }
    if (shorten.includes(ms)) return early(callback, Infinity, stalls, () => this.timeouts.push(ms))
    if (this.afterSummary && ms >= SHORTEST_WAIT_MS) {
      // A socket's timers keep no process alive, and an adapter's are cleared with its stream.
      return early(callback, ms, timer => this.afterSummary && timer.hasRef() && !stalls(), () => {
        this.afterSummary = false
        this.summaryWaits.push(ms)
      })
    }
    return setTimeout(callback, this.hurried && ms <= LONGEST_WAIT_MS ? Math.min(ms, MOMENT_MS) : ms)
  }
}

/**
 * Sets a timer for ms that fires early, and is then noted, once `due` has held for some turns since its last refresh.
 * @type {(callback: () => void, ms: number, due: (timer: NodeJS.Timeout) => boolean, note: () => void) => NodeJS.Timeout}
 */
function early(callback, ms, due, note) {
  let [turns, since] = [0, performance.now()]
  const timer = setTimeout(() => {
    turns = due(timer) ? turns + 1 : 0
    if (turns <= TURNS && performance.now() - since < ms) return void again()
    if (turns > 0) note()
    callback()
  }, MOMENT_MS)
  const again = timer.refresh.bind(timer)
  timer.refresh = () => {
    [turns, since] = [0, performance.now()]
    return again()
  }
  return timer
}
