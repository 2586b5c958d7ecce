// The test's own clock. It shortens the timers that a case would otherwise
// spend its time on, and remembers what they were set for.

import { setTimeout } from 'node:timers'
import { setTimeout as sleep } from 'node:timers/promises'

/** A stream idle timeout that runs only once the server has the request, however busy the machine is. */
export const IDLE_TIMEOUT_MS = 251

/** The longest of the default waits before a retry. */
const LONGEST_WAIT_MS = 10_000

/** What a shortened timer takes. Code that does not await it has moved on by then. */
const MOMENT_MS = 10

/** Replies cross the loopback within this many turns of the event loop. */
const TURNS = 5

/** The wait that was logged before a retry. */
export class Wait {
  /** Whether a timer was set for it. */
  timed = false
  /** Whether that timer has fired. */
  over = false
  #since = performance.now()

  /** @param {number} delayMs */
  constructor(delayMs) {
    this.delayMs = delayMs
  }

  /** The time since it was logged, on the test's clock. */
  get elapsedMs() {
    if (!this.timed) return performance.now() - this.#since
    return this.over ? this.delayMs : 0
  }
}

/** The clock of one case. A timer that it does not know takes its real time. */
export class Clock {
  /** @type {Wait[]} */
  #waits = []
  #hurried = false
  #real
  #delivered

  /**
   * @param {boolean} real The waits before retries take their real time.
   * @param {() => boolean} delivered Whether the server has the latest attempt's request.
   */
  constructor(real, delivered) {
    this.#real = real
    this.#delivered = delivered
  }

  /** Notes a logged wait. The next timer of exactly that length is taken to be its own. */
  expect(/** @type {number} */ delayMs) {
    const wait = new Wait(delayMs)
    if (!this.#real) this.#waits.push(wait)
    return wait
  }

  /** Shortens every timer from now on that could be a wait before a retry, logged or not. */
  hurry() {
    this.#hurried = true
  }

  /** Returns once the shortened timers have fired, and what they sent has arrived. */
  async settle() {
    for (let turn = 0; turn < 2 * TURNS; turn++) await sleep(MOMENT_MS)
  }

  /**
   * @param {() => void} callback
   * @param {number} ms
   */
  setTimeout(callback, ms) {
    const wait = this.#waits.findLast(({ timed, delayMs }) => !timed && delayMs === ms)
    if (wait) {
      wait.timed = true
      return setTimeout(() => {
        wait.over = true
        callback()
      }, Math.min(ms, MOMENT_MS))
    }
    if (ms !== IDLE_TIMEOUT_MS) return setTimeout(callback, this.#hurried && ms <= LONGEST_WAIT_MS ? Math.min(ms, MOMENT_MS) : ms)

    let turns = 0
    const timer = setTimeout(() => this.#delivered() && ++turns > TURNS ? callback() : timer.refresh(), MOMENT_MS)
    return timer
  }
}
