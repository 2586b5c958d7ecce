// @ts-check
// Loaded by the marked block in host-module-fallback.mjs. Swaps in the patched
// copies that hook.json lists, all of them or none. It holds no patch logic.
'use strict'

const { createHash } = require('node:crypto')
const { readFileSync } = require('node:fs')
const { isBuiltin, registerHooks } = require('node:module')
const { join } = require('node:path')

/**
 * A module is known by the end of its URL, so the install can be moved.
 * @typedef {{ suffix: string, original: string, copy: string, patched: string }} Swap
 * @type {{ modules: Swap[] }}
 */
const { modules } = JSON.parse(readFileSync(join(__dirname, 'hook.json'), 'utf8'))

/** @param {import('node:module').ModuleSource | undefined} source */
const bytes = source => Buffer.from(/** @type {string} */ (source ?? ''))
/** @param {import('node:module').ModuleSource | undefined} source */
const sha256 = source => createHash('sha256').update(bytes(source)).digest('hex')

/** Ends each copy, to show whether it got past the other hooks. */
const SEAL = '\n// dsh-retry-five: swapped in\n'

const swaps = modules.map((swap) => {
  const source = readFileSync(join(__dirname, swap.copy))
  if (sha256(source) !== swap.patched) throw new Error('a patched copy is damaged')
  return { ...swap, source: source + SEAL }
}).sort((a, b) => b.suffix.length - a.suffix.length)

/** Returns the swap for a URL, and the URL of the folder that all the modules are under. */
function find(/** @type {string} */ url) {
  const swap = swaps.find(({ suffix }) => url.endsWith(suffix))
  return swap && { swap, base: url.slice(0, -swap.suffix.length) }
}

let warned = false

/** @param {string} cause */
function warn(cause) {
  if (!warned) console.warn(`dsh-retry-five: ${cause}, so they run unpatched. Run "dsh-retry-five status".`)
  warned = true
}

/** Whether the host file's own imports, which come before any of its code, have loaded one of the modules. */
function tooLate() {
  const host = readFileSync(module.parent?.filename ?? '', 'utf8')
  if ([...host.matchAll(/\b(?:import|from)\s*['"]([^'"]+)/g)].every(([, name = '']) => isBuiltin(name))) return false
  // Only the inspector knows which ES modules are loaded.
  const session = new (require('node:inspector').Session)()
  let found = false
  session.on('Debugger.scriptParsed', ({ params }) => { found ||= find(params.url) !== undefined })
  session.connect()
  session.post('Debugger.enable')
  session.disconnect()
  return found
}

/**
 * Whether the copies are swapped in, by base.
 * @type {Map<string, boolean>}
 */
const active = new Map()

/** @type {import('node:module').LoadHookSync} */
function swapIn(url, context, nextLoad) {
  const loaded = nextLoad(url, context)
  const found = find(url)
  if (!found || !active.get(found.base)) return loaded
  if (sha256(loaded.source) === found.swap.original) return { ...loaded, source: found.swap.source }
  active.set(found.base, false)
  return loaded
}

/**
 * Before the first module loads, tries them all through every hook.
 * @type {import('node:module').LoadHookSync}
 */
function decide(url, context, nextLoad) {
  const base = find(url)?.base
  if (base === undefined || active.has(base)) return nextLoad(url, context)

  // Node 24.9 leaves a module's source in the context, and would take it for the next one's.
  const fresh = { ...context, source: undefined }
  active.set(base, true)
  try {
    const sealed = swaps.map(({ suffix }) => bytes(nextLoad(base + suffix, fresh).source).includes(SEAL))
    if (new Set(sealed).size > 1) active.set(base, false)
  } catch {
    active.set(base, false)
  }
  if (!active.get(base)) warn('the packages have changed, on disk or by another hook')
  return nextLoad(url, fresh)
}

if (tooLate()) {
  warn('the packages were loaded before the hook')
} else {
  registerHooks({
    load: swapIn,
    // The hook that was registered last runs first, and others may have come since.
    resolve(specifier, context, nextResolve) {
      const resolved = nextResolve(specifier, context)
      const base = find(resolved.url)?.base
      if (base !== undefined && !active.has(base)) {
        outermost.deregister()
        outermost = registerHooks({ load: decide })
      }
      return resolved
    },
  })
  let outermost = registerHooks({ load: decide })
}
