// Tells when a failure may be the machine's doing, and so says nothing about the patch.

import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs'
import { constants, devNull } from 'node:os'
import { join } from 'node:path'

/** @typedef {'files' | 'space' | 'memory' | 'paused'} Trouble What the machine is short of, or that it stopped the test. */

/** More than the cases that run side by side can have given back since one of them failed. */
const SPARE_FILES = 64
const SPARE_BYTES = 1 << 20

/** A gap between ticks that is this long was a Ctrl-Z or a sleep, in which timeouts can run out. */
export const PAUSE_MS = 10_000

/** @type {Trouble | undefined} It stays, since Node remembers an import that failed. */
let found

/** Returns what the machine is short of, or was when this was last asked. It writes to a temporary folder. */
export function shortage(/** @type {string} */ folder) {
  const probe = join(folder, 'spare')
  /** @type {number[]} */
  const files = []
  try {
    while (files.length < SPARE_FILES) files.push(openSync(devNull, 'r'))
    writeFileSync(probe, Buffer.alloc(SPARE_BYTES))
  } catch (error) {
    noteShortage(error)
  }
  files.forEach(file => closeSync(file))
  rmSync(probe, { force: true })
  return found
}

/** Throws unless fetch's HTTP parser, which is WebAssembly, can reserve its gigabytes of addresses. Otherwise requests hang. */
export function needMemory() {
  try {
    return new WebAssembly.Memory({ initial: 1 })
  } catch (error) {
    found ??= 'memory'
    throw error
  }
}

/** Remembers an error if it shows a shortage. */
export function noteShortage(/** @type {unknown} */ error) {
  const { code, errno } = Object(error)
  if (code === 'EMFILE' || code === 'ENFILE') found ??= 'files'
  // Node has no name for a quota that is used up.
  if (code === 'ENOSPC' || code === 'EFBIG' || errno === -constants.errno.EDQUOT) found ??= 'space'
}

/** Names something thrown by its class and code. Its message could hold a path or a conversation, so it is left out. */
export function describe(/** @type {unknown} */ thrown) {
  const { name, code } = Object(thrown)
  return [name, code].filter(word => typeof word === 'string' && /^\w{1,60}$/.test(word)).join(' ') || 'an error'
}
