// Imports the install's own packages, wherever they lie.

import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { isBuiltin, registerHooks } from 'node:module'
import { isAbsolute, join, relative, sep } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { Mirror } from './asar.mjs'
import { startHost } from './host.mjs'

/**
 * @typedef {object} Packages Names leave out the scope. Modules are untyped, since each release has its own types.
 * @property {(name: string) => Promise<any>} load
 * @property {(name: string) => boolean} has
 * @property {string} temp A folder that may be written.
 * @property {object} [plugin] This project's plugin, if that is what is tested.
 */

const SCOPE = '@deepseek-ai/'

/**
 * The packages that were imported and are not there.
 * @type {Set<string>}
 */
export const missing = new Set()

/**
 * Returns the names that lead from root to path, or nothing if path lies elsewhere.
 * @param {string} root
 * @param {string} path
 */
function within(root, path) {
  const way = relative(root, path)
  return isAbsolute(way) || way.split(sep)[0] === '..' ? undefined : way.split(sep)
}

/** @param {string} specifier */
const packageOf = specifier => /^(@[^/]+\/)?[^./#][^/:]*(?=\/|$)/.exec(specifier)?.[0]

/** @param {string[]} file */
function packageFolder(file) {
  const start = file.lastIndexOf('node_modules') + 1
  return file.slice(0, start + (file[start].startsWith('@') ? 2 : 1))
}

/**
 * Makes the packages in an archive importable, and returns the function that maps a folder to its copy.
 * @param {string} archive
 * @param {string} root
 * @returns {(folder: string) => string}
 */
function mirrorArchive(archive, root) {
  const mirror = new Mirror(archive, root)
  const real = realpathSync(archive)
  const mirrored = (url = '') => url.startsWith('file:') ? within(root, fileURLToPath(url)) : undefined
  /** @type {Set<string>} */
  const visited = new Set()

  /** Native addons are found by looking beside their package, with no import to see. */
  function provideOptional(/** @type {string[]} */ file) {
    const folder = packageFolder(file)
    const manifest = join(root, ...folder, 'package.json')
    if (visited.has(manifest) || !existsSync(manifest)) return
    visited.add(manifest)
    const { optionalDependencies = {} } = JSON.parse(readFileSync(manifest, 'utf8').trim())
    for (const name of Object.keys(optionalDependencies)) mirror.provide(folder, name)
  }

  /** Copies the package that holds a file, and returns the file's URL in the copy. */
  function provideFile(/** @type {string[]} */ file) {
    mirror.copy(packageFolder(file))
    return pathToFileURL(join(root, ...file)).href
  }

  /** The host module lies beside the archive, and may import a file in it by its path. */
  function reachedFromOutside(/** @type {string} */ specifier, /** @type {string | undefined} */ parentURL) {
    if (!/^(\.|file:)/.test(specifier) || !parentURL?.startsWith('file:')) return undefined
    const path = fileURLToPath(new URL(specifier, parentURL))
    const file = within(real, path) ?? within(`${real}.unpacked`, path)
    return file && provideFile(file)
  }

  registerHooks({
    // The hook reads every copy of the three packages, also those that nothing imports.
    load(url, context, next) {
      const file = url.endsWith('/lib/index.js') && mirrored(url)
      if (file) provideFile(file)
      return next(url, context)
    },
    resolve(specifier, context, next) {
      const parent = mirrored(context.parentURL)
      if (isBuiltin(specifier)) return next(specifier, context)
      if (!parent) return next(reachedFromOutside(specifier, context.parentURL) ?? specifier, context)
      const name = packageOf(specifier)
      if (name) mirror.provide(parent.slice(0, -1), name)
      const resolved = next(specifier, context)
      const file = mirrored(resolved.url)
      if (file) provideOptional(file)
      // Node goes on looking in the folders above, where anybody can leave a package.
      else if (name) throw Object.assign(new Error(`the archive has no ${name}`), { code: 'ERR_MODULE_NOT_FOUND' })
      return resolved
    },
  })
  return folder => {
    const path = within(archive, folder)
    if (!path) return folder
    mirror.copy(path)
    return join(root, ...path)
  }
}

/**
 * Imports the host module and the three patched packages, and throws if one does not load.
 * @param {import('./worker.mjs').Job} job
 * @returns {Promise<Packages>}
 */
export async function openPackages(job) {
  const { temp, archive, packages, sources, plugin } = job
  // Electron would show the archive as a folder.
  Object.assign(process, { noAsar: true })
  const place = archive ? mirrorArchive(archive, join(realpathSync(temp), 'app')) : String
  const entries = new Map(Object.entries(packages).map(([name, folder]) =>
    [SCOPE + name, pathToFileURL(realpathSync(join(place(folder), 'lib', 'index.js'))).href]))
  const replaced = new Map(Object.entries(sources ?? {}).map(([name, source]) =>
    [entries.get(SCOPE + name), Buffer.from(source, 'base64')]))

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
    load(url, context, next) {
      const source = replaced.get(url)
      return source ? { format: 'module', source, shortCircuit: true } : next(url, context)
    },
  })

  let asking = false
  registerHooks({
    resolve(specifier, context, next) {
      try {
        return next(specifier, context)
      } catch (error) {
        const name = packageOf(specifier)
        // What require cannot find is mostly optional.
        if (name && !asking && Object(error).code === 'ERR_MODULE_NOT_FOUND' && [...context.conditions].includes('import')) missing.add(name)
        throw error
      }
    },
  })

  await startHost(job, fileURLToPath(entries.get(`${SCOPE}dsh-agent-loop`) ?? ''))
  if (!job.lazy) for (const entry of entries.values()) await import(entry)

  /** @type {Map<string, string | undefined>} */
  const urls = new Map(entries)
  /** @param {string} name */
  function locate(name) {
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
    plugin: plugin ? await importPlugin(temp, plugin) : undefined,
  }
}

/**
 * Imports the plugin from a file, as the app does.
 * @param {string} temp
 * @param {string} source In base64.
 */
function importPlugin(temp, source) {
  const file = join(temp, 'plugin.mjs')
  writeFileSync(file, source, 'base64')
  return import(pathToFileURL(file).href)
}
