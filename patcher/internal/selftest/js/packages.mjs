// Imports the install's own packages, wherever they lie.

import { existsSync, realpathSync } from 'node:fs'
import { registerHooks } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { mirrorArchive, packageOf } from './mirror.mjs'

/**
 * @typedef {object} Packages Names leave out the scope. Modules are untyped, since each release has its own types.
 * @property {(name: string) => Promise<any>} load
 * @property {(name: string) => boolean} has
 * @property {string} temp A folder that may be written.
 * @property {object} [plugin] This project's plugin, if that is what is tested.
 */

const SCOPE = '@deepseek-ai/'

/** @type {Set<string>} The packages that were imported and are not there. */
export const lacks = new Set()

/** Notes the package that a failed require names, if that is what error is. */
export function noteLack(/** @type {unknown} */ error) {
  const [, name] = /^Cannot find module '((?:@[\w.-]+\/)?\w[\w.-]*)['/]/.exec(Object(error).message) ?? []
  if (name) lacks.add(name)
}

/**
 * Imports the host module and the three patched packages, and throws if one does not load.
 * @type {(job: import('./worker.mjs').Job) => Promise<Packages>}
 */
export async function openPackages(job) {
  const { temp, archive, packages, host } = job
  // Electron would show the archive as a folder.
  Object.assign(process, { noAsar: true })
  const place = archive ? mirrorArchive(archive, join(realpathSync(temp), 'app')) : String
  const entries = new Map(Object.entries(packages).map(([name, folder]) =>
    [SCOPE + name, pathToFileURL(realpathSync(join(place(folder), 'lib', 'index.js'))).href]))
  const pending = job.sources || job.hostSource || job.hookFiles || job.plugin
  const plugin = pending && (await import('./apply/pending.mjs')).stage(job, name => entries.get(SCOPE + name))

  registerHooks({
    // The app too looks among its own packages for what a profile's copy of one lacks.
    resolve(specifier, context, next) {
      if (!specifier.startsWith(SCOPE)) return next(specifier, context)
      const importer = context.parentURL === import.meta.url ? entries.get(packageOf(specifier) ?? '') : context.parentURL
      let first
      for (const parentURL of [importer ?? [], ...entries.values()].flat()) {
        try {
          return next(specifier, { ...context, parentURL })
        } catch (error) {
          first ??= error
        }
      }
      throw first
    },
  })

  let asking = false
  registerHooks({
    resolve(specifier, context, next) {
      try {
        return next(specifier, context)
      } catch (error) {
        const name = packageOf(specifier)
        // What require cannot find is mostly optional, so it counts only if nothing catches it.
        if (name && !asking && Object(error).code === 'ERR_MODULE_NOT_FOUND' && [...context.conditions].includes('import')) lacks.add(name)
        throw error
      }
    },
  })

  const hostModule = host && await import(pathToFileURL(realpathSync(host)).href)
  hostModule?.registerHostModuleFallback?.(fileURLToPath(entries.get(`${SCOPE}dsh-agent-loop`) ?? ''))
  for (const entry of entries.values()) await import(entry)

  /** @type {Map<string, string | undefined>} */
  const urls = new Map(entries)
  function locate(/** @type {string} */ name) {
    const specifier = SCOPE + name
    if (urls.has(specifier)) return urls.get(specifier)
    asking = true
    try {
      // A packager can drop a file and leave its name in the exports.
      const url = import.meta.resolve(specifier)
      urls.set(specifier, existsSync(new URL(url)) ? url : undefined)
    } catch {
      urls.set(specifier, undefined)
    }
    asking = false
    return urls.get(specifier)
  }
  /** @type {Map<string, Promise<any>>} An import of what is loaded already still runs every hook. */
  const modules = new Map()
  return {
    load(name) {
      const module = modules.get(name) ?? import(locate(name) ?? SCOPE + name)
      modules.set(name, module)
      return module
    },
    temp,
    has: name => locate(name) !== undefined,
    plugin: plugin ? await import(plugin) : undefined,
  }
}
