// Copies packages out of an asar archive as they are asked for. Plain Node
// cannot read an archive, and a whole app is too big to copy.

import { copyFileSync, existsSync, mkdirSync, openSync, readSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

/**
 * @typedef {{ files?: Record<string, Entry>, link?: string, unpacked?: boolean, offset?: string, size?: number }} Entry
 * @typedef {{ entry: Entry, path: string[] }} Found An entry and its path with no link in it.
 */

/** As many links as Electron follows. */
const MAX_LINKS = 40

/** Most of a package's files are these, and Node never loads them. */
const UNNEEDED = /\.(map|[cm]?ts)$/

/** Whether a name stays inside its folder on every system. Windows drops a trailing dot or space. */
const isPlain = (/** @type {string} */ name) => /^[^/\\:\0]*[^/\\:\0. ]$/.test(name)

/** A folder that mirrors the parts of an archive that were asked for. */
export class Mirror {
  #archive
  #root
  #fd
  #dataStart
  /** @type {Entry} */
  #header
  /** @type {Set<Entry>} */
  #copied = new Set()

  /** Nothing is written outside root. */
  constructor(/** @type {string} */ archive, /** @type {string} */ root) {
    this.#archive = archive
    this.#root = root
    this.#fd = openSync(archive, 'r')
    const sizes = this.#read(0, 16)
    this.#dataStart = 8 + sizes.readUInt32LE(4)
    this.#header = JSON.parse(this.#read(16, sizes.readUInt32LE(12)).toString())
  }

  /** @type {(folder: string[], name: string) => void} Copies the package that Node would find under name from a folder, if any. */
  provide(folder, name) {
    for (let depth = folder.length; depth >= 0; depth--) {
      if (this.copy([...folder.slice(0, depth), 'node_modules', ...name.split('/')])) return
    }
  }

  /** @type {(path: string[]) => boolean} Copies the package at path, without those nested in it, and says whether there is one. */
  copy(path) {
    const found = this.#find(path)
    if (!found?.entry.files) return false
    this.#write(found, found.path)
    // Packages in pnpm's layout find their dependencies from where they really lie.
    const spelled = join(this.#root, ...path)
    if (!existsSync(spelled)) {
      mkdirSync(dirname(spelled), { recursive: true })
      symlinkSync(join(this.#root, ...found.path), spelled, 'junction')
    }
    return true
  }

  /** @type {(path: string[]) => Found | undefined} */
  #find(path) {
    const rest = [...path]
    /** @type {Found} */
    let at = { entry: this.#header, path: [] }
    for (let links = 0, name; (name = rest.shift()) !== undefined;) {
      const { files } = at.entry
      if (!files || !isPlain(name) || !Object.hasOwn(files, name) || !files[name]) return undefined
      at = { entry: files[name], path: [...at.path, name] }
      if (typeof at.entry.link !== 'string') continue
      if (++links > MAX_LINKS) return undefined
      rest.unshift(...at.entry.link.split(/[/\\]/))
      at = { entry: this.#header, path: [] }
    }
    return at
  }

  /** @type {(found: Found, to: string[]) => void} */
  #write({ entry, path }, to) {
    const target = join(this.#root, ...to)
    if (entry.files) {
      if (this.#copied.has(entry)) return
      this.#copied.add(entry)
      mkdirSync(target, { recursive: true })
      for (const name of Object.keys(entry.files)) {
        const child = name === 'node_modules' ? undefined : this.#find([...path, name])
        // A link to a file becomes a copy, since Windows lets few users make such links.
        if (child?.entry.files) this.copy([...path, name])
        else if (child && !UNNEEDED.test(name)) this.#write(child, [...to, name])
      }
    } else if (entry.unpacked) {
      // Shipped archives list unpacked files that are absent.
      const source = join(`${this.#archive}.unpacked`, ...path)
      if (existsSync(source)) copyFileSync(source, target)
    } else if (typeof entry.offset === 'string' && typeof entry.size === 'number') {
      writeFileSync(target, this.#read(this.#dataStart + Number(entry.offset), entry.size))
    }
  }

  /** @type {(position: number, length: number) => Buffer} */
  #read(position, length) {
    const bytes = Buffer.allocUnsafe(length)
    if (readSync(this.#fd, bytes, 0, length, position) !== length) throw new RangeError('the archive is cut short')
    return bytes
  }
}
