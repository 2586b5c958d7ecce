// Cuts this process off from the user's settings, keys and network.

import { mkdirSync } from 'node:fs'
import { Socket } from 'node:net'
import { join } from 'node:path'

/** The address of the test's own servers. */
export const LOOPBACK = '127.0.0.1'

/** @type {Set<number>} The ports of those servers. Nothing else can be reached, not even a proxy on this machine. */
export const ownPorts = new Set()

/** Empties the environment, moves every home into temp, and guards the network. */
export function isolate(/** @type {string} */ temp) {
  const home = join(temp, 'home')
  mkdirSync(home, { recursive: true })
  for (const name of Object.keys(process.env)) {
    // Windows has no sockets without SystemRoot, and without the other a child of Electron opens a window.
    if (!/^(SystemRoot|ELECTRON_RUN_AS_NODE)$/i.test(name)) delete process.env[name]
  }
  for (const name of ['DSH_HOME', 'HOME', 'USERPROFILE', 'APPDATA', 'LOCALAPPDATA', 'TMPDIR', 'TEMP', 'TMP']) process.env[name] = home
  process.chdir(home)

  const { connect } = Socket.prototype
  Socket.prototype.connect = function (/** @type {any[]} */ ...args) {
    const { host, port } = Object(args.flat()[0])
    if (host === LOOPBACK && ownPorts.has(Number(port))) return Reflect.apply(connect, this, args)
    process.nextTick(() => this.destroy(new Error('the offline test allows no such connection')))
    return this
  }
}
