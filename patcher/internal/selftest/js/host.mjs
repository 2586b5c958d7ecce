// Starts the app's host module as the app does, with a hook that need not be in place yet.

import { mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { registerHooks } from 'node:module'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'

/** How the block in the host module names its script. */
const SCRIPT = /^\.\/local-fixes\/upstream-retry-five\/(.+)/

/**
 * The module keeps its own address, so its imports are the real ones.
 * @param {import('./worker.mjs').Job} job
 * @param {string} entry A file among the app's packages.
 */
export async function startHost({ temp, host, hostSource, hookFiles }, entry) {
  if (!host) return
  const hostURL = pathToFileURL(realpathSync(host)).href
  const staged = join(temp, 'hook')
  for (const [name, bytes] of Object.entries(hookFiles ?? {})) {
    mkdirSync(dirname(join(staged, name)), { recursive: true })
    writeFileSync(join(staged, name), bytes, 'base64')
  }
  const staging = registerHooks({
    resolve(specifier, context, next) {
      const name = hookFiles && context.parentURL === hostURL && SCRIPT.exec(specifier)?.[1]
      return name ? { url: pathToFileURL(join(staged, name)).href, shortCircuit: true } : next(specifier, context)
    },
    load: (url, context, next) => hostSource && url === hostURL
      ? { format: 'module', source: Buffer.from(hostSource, 'base64'), shortCircuit: true }
      : next(url, context),
  })
  const { registerHostModuleFallback } = await import(hostURL)
  staging.deregister()
  registerHostModuleFallback?.(entry)
}
