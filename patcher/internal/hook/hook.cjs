// @ts-check
// Loaded by the marked block in host-module-fallback.mjs. Swaps in the patched
// copies that hook.json lists, all of them or none. It holds no patch logic.
'use strict'

const { createHash } = require('node:crypto')
const { readFileSync } = require('node:fs')
const { registerHooks } = require('node:module')
const { join } = require('node:path')

/**
 * A module is known by the end of its URL, so the install can be moved.
 * @typedef {{ suffix: string, original: string, copy: string, patched: string }} Swap
 * @type {{ modules: Swap[] }}
 */
const { modules } = JSON.parse(readFileSync(join(__dirname, 'hook.json'), 'utf8'))

/** @param {import('node:module').ModuleSource | undefined} source */
const sha256 = source => createHash('sha256').update(Buffer.from(/** @type {string} */ (source ?? ''))).digest('hex')

const swaps = modules.map((swap) => {
  const source = readFileSync(join(__dirname, swap.copy))
  if (sha256(source) !== swap.patched) throw new Error('a patched copy is damaged')
  return { ...swap, source }
}).sort((a, b) => b.suffix.length - a.suffix.length)

/**
 * Whether all the originals are under a folder, by that folder's URL.
 * @type {Map<string, boolean>}
 */
const intact = new Map()

registerHooks({
  load(url, context, nextLoad) {
    const loaded = nextLoad(url, context)
    const swap = swaps.find(({ suffix }) => url.endsWith(suffix))
    if (swap === undefined) return loaded

    const base = url.slice(0, -swap.suffix.length)
    if (!intact.has(base)) {
      const found = swaps.every(({ suffix, original }) => {
        try {
          return sha256(nextLoad(base + suffix, context).source) === original
        } catch {
          return false
        }
      })
      if (!found && ![...intact.values()].includes(false)) {
        console.warn('dsh-retry-five: the packages have changed, so they run unpatched. Run "dsh-retry-five status".')
      }
      intact.set(base, found)
    }
    return intact.get(base) ? { ...loaded, source: swap.source } : loaded
  },
})
