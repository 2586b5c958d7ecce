// Puts the rows together into the table of cases.

import { pathToFileURL } from 'node:url'
import * as layers from './cases-layers.mjs'
import * as cases from './cases.mjs'

/**
 * @typedef {import('./harness.mjs').Adapter} Adapter
 * @typedef {import('./rows.mjs').Row} Row
 * @typedef {Row & { id: string, adapter: Adapter }} Case
 */

/** @type {{ rows?: (adapter: Adapter) => Record<string, Row> }[]} */
const SHIPPED = [cases, layers]

/**
 * Returns the cases to run.
 * @param {string[]} files Modules that may have more rows.
 * @param {string[]} only The ids to choose, or "named". None means all but the named ones.
 * @returns {Promise<Case[]>}
 */
export async function choose(files, only) {
  const modules = [...SHIPPED, ...await Promise.all(files.map(file => import(pathToFileURL(file).href)))]
  return /** @type {Adapter[]} */ (['pi-ai', 'deepseek']).flatMap(adapter => {
    /** @type {Map<string, Row>} */
    const rows = new Map()
    for (const [name, row] of modules.flatMap(module => Object.entries(module.rows?.(adapter) ?? {}))) {
      if ((rows.get(name) ?? row) !== row) throw new Error(`two rows are named ${adapter}/${name}`)
      rows.set(name, row)
    }
    // Plugins start in no fixed order, so a row that both adapters run has ours start both ways.
    return [...rows].map(([name, row]) =>
      ({ pluginLast: adapter === 'deepseek', ...row, core: row.core && adapter === 'pi-ai', id: `${adapter}/${name}`, adapter }))
  }).filter(({ id, named }) => only.length > 0 ? only.includes(id) || (named && only.includes('named')) : !named)
}
