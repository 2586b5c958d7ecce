// Has Node load what apply is about to write, in place of what is on disk.

import { mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { registerHooks } from 'node:module'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'

/**
 * @typedef {object} Pending Bytes are in base64.
 * @property {Record<string, string> | null} [sources] By package, the bytes to load for its lib/index.js.
 * @property {string | null} [hostSource] The bytes to load for the host module. It keeps its address, so its imports are the real ones.
 * @property {Record<string, string> | null} [hookFiles] By name, the bytes that its block finds in the backup folder.
 * @property {string | null} [plugin] The bytes of a plugin to mount in every case.
 */

/** How the block in the host module names its script. */
const SCRIPT = /^\.\/local-fixes\/upstream-retry-five\/(.+)/

/**
 * Returns the address of the plugin, if there is one.
 * @param {import('../worker.mjs').Job} job
 * @param {(name: string) => string | undefined} entry The address of a package's lib/index.js.
 */
export function stage({ temp, host, sources, hostSource, hookFiles, plugin }, entry) {
  /** @type {(name: string, bytes: string) => string} */
  const write = (name, bytes) => {
    mkdirSync(dirname(join(temp, name)), { recursive: true })
    writeFileSync(join(temp, name), bytes, 'base64')
    return pathToFileURL(join(temp, name)).href
  }
  const hostURL = host && pathToFileURL(realpathSync(host)).href
  const replaced = new Map(Object.entries(sources ?? {}).map(([name, bytes]) => [entry(name), bytes]))
  if (hostSource) replaced.set(hostURL, hostSource)
  for (const [name, bytes] of Object.entries(hookFiles ?? {})) write(join('hook', name), bytes)

  registerHooks({
    resolve(specifier, context, next) {
      const name = hookFiles && context.parentURL === hostURL && SCRIPT.exec(specifier)?.[1]
      return name ? { url: pathToFileURL(join(temp, 'hook', name)).href, shortCircuit: true } : next(specifier, context)
    },
    load(url, context, next) {
      const bytes = replaced.get(url)
      return bytes ? { format: 'module', source: Buffer.from(bytes, 'base64'), shortCircuit: true } : next(url, context)
    },
  })
  return plugin && write('plugin.mjs', plugin)
}
