// Makes Node import from an archive, by copying each package out just before it is needed.

import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { isBuiltin, registerHooks } from 'node:module'
import { isAbsolute, join, relative, sep } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { Mirror } from './asar.mjs'

/** @type {(root: string, path: string) => string[] | undefined} The names that lead from root to path, if path lies there. */
function within(root, path) {
  const way = relative(root, path)
  return isAbsolute(way) || way.split(sep)[0] === '..' ? undefined : way.split(sep)
}

export const packageOf = (/** @type {string} */ specifier) => /^(@[^/]+\/)?[^./#][^/:]*(?=\/|$)/.exec(specifier)?.[0]

function packageFolder(/** @type {string[]} */ file) {
  const start = file.lastIndexOf('node_modules') + 1
  return file.slice(0, start + (file[start].startsWith('@') ? 2 : 1))
}

/**
 * Makes the packages in an archive importable, and returns the function that maps a folder to its copy.
 * @type {(archive: string, root: string) => (folder: string) => string}
 */
export function mirrorArchive(archive, root) {
  const mirror = new Mirror(archive, root)
  const real = realpathSync(archive)
  const mirrored = (url = '') => url.startsWith('file:') ? within(root, fileURLToPath(url)) : undefined
  /** @type {Set<string>} */
  const visited = new Set()

  /** @type {(file: string[], field: string) => void} Copies the packages that a field of a file's package.json lists. */
  function provideListed(file, field) {
    const folder = packageFolder(file)
    const manifest = join(root, ...folder, 'package.json')
    if (visited.has(field + manifest) || !existsSync(manifest)) return
    visited.add(field + manifest)
    for (const name of Object.keys(JSON.parse(readFileSync(manifest, 'utf8').trim())[field] ?? {})) mirror.provide(folder, name)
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
    load(url, context, next) {
      const file = mirrored(url)
      // The hook reads every copy of the three packages, also those that nothing imports.
      if (file && url.endsWith('/lib/index.js')) provideFile(file)
      const loaded = next(url, context)
      // In Node 24.9, what an imported CommonJS module requires passes no resolve hook.
      if (file && loaded.format === 'commonjs') provideListed(file, 'dependencies')
      return loaded
    },
    resolve(specifier, context, next) {
      const parent = mirrored(context.parentURL)
      if (isBuiltin(specifier)) return next(specifier, context)
      if (!parent) return next(reachedFromOutside(specifier, context.parentURL) ?? specifier, context)
      const name = packageOf(specifier)
      if (name) mirror.provide(parent.slice(0, -1), name)
      const resolved = next(specifier, context)
      const file = mirrored(resolved.url)
      // Native addons are found by looking beside their package, with no import to see.
      if (file) provideListed(file, 'optionalDependencies')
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
