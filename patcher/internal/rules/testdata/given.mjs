// What the scripts are given: a folder of built modules, today's and older
// ones, and perhaps the folder of a real release.

import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { isolate } from '../../selftest/js/isolate.mjs'
import { openPackages } from '../../selftest/js/packages.mjs'

const [temp, release] = process.argv.slice(2)
const folder = name => [name, join(release, 'node_modules/@deepseek-ai', name)]

export const load = name => import(pathToFileURL(join(temp, name)))
export const plugin = await load('plugin.mjs')
export const tree = release

isolate(temp)
export const packages = release && await openPackages({ temp, packages: Object.fromEntries(['dsh-llm-pi-ai', 'dsh-agent-loop', 'dsh-llm-retry'].map(folder)) })
