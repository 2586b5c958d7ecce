// What the scripts are given: the plugin's module, and the real packages.

import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

const [module, harness] = process.argv.slice(2)
const { resolve } = createRequire(join(harness, 'index.js'))

export const plugin = await import(pathToFileURL(module))
export const packages = { load: name => import(pathToFileURL(resolve(`@deepseek-ai/${name}`))), has: name => !/native|projection|api-key/.test(name) }
