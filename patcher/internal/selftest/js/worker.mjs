// The process that loads the install's packages. It reads a Job from standard
// input and prints its Report piece by piece, one marked line of JSON each.
// Whoever starts it owns the temporary folder.

/**
 * @typedef {object} Job
 * @property {string} temp An empty folder, the only one that is written.
 * @property {string} [archive] The app.asar that the packages' paths run through.
 * @property {Record<string, string>} packages The folders of the three patched packages.
 * @property {Record<string, string> | null} [sources] By package, what to load for its lib/index.js, in base64.
 * @property {string} [host] A module to import before the packages.
 * @property {string | null} [plugin] The module of a plugin to mount in every case, in base64.
 * @property {boolean} [full] Also run the cases that only the project's own tests run.
 * @property {string[] | null} [only] The cases to run, if not all.
 * @property {string[] | null} [except] The cases to leave out.
 * @property {boolean} [control] The packages are unpatched: report only whether each case can be driven.
 *
 * @typedef {object} Report
 * @property {string} [runtime]
 * @property {{ id: string, expected: number, core?: boolean }[]} [plan]
 * @property {boolean} [loaded]
 * @property {string} [loadError]
 * @property {Record<string, import('./trial.mjs').Result>} [ended]
 */

import { json } from 'node:stream/consumers'

const [major, minor] = process.versions.node.split('.').map(Number)
if (major < 22 || (major === 22 && minor < 19)) process.exit(1)

// These need the Node that was just checked for.
const { cases, rehearsal } = await import('./cases.mjs')
const { isolate } = await import('./isolate.mjs')
const { openPackages } = await import('./packages.mjs')
const { describe } = await import('./redact.mjs')
const { captureStrays, runCase } = await import('./trial.mjs')

/** @param {Report} news */
const say = news => new Promise(done => process.stdout.write(`\ndsh-retry-five ${JSON.stringify(news)}\n`, done))

/** @param {Job} job */
async function work(job) {
  const chosen = cases.filter(({ id, ours }) => (job.only?.length ? job.only.includes(id) : job.full || !ours) && !job.except?.includes(id))
  const plan = () => chosen.map(({ id, requests, core }) => ({ id, expected: requests, core }))
  const { electron, node } = process.versions
  await say({
    runtime: electron ? `electron ${electron} (node ${node})` : `node ${node}`,
    plan: plan(),
  })
  if (chosen.length === 0) return

  isolate(job.temp)
  captureStrays()
  let packages
  try {
    packages = await openPackages(job)
  } catch (error) {
    return say({ loadError: describe(error) })
  }
  for (const scenario of chosen) Object.assign(scenario, await scenario.instead?.(packages).catch(() => {}))
  await say({ loaded: true, plan: plan() })

  const adapters = job.control ? new Set(chosen.map(({ adapter }) => adapter)) : []
  const rehearsed = new Map([...adapters].map(adapter => [adapter, runCase(rehearsal(adapter), packages, false)]))
  await Promise.all(chosen.map(async scenario => {
    const basics = await rehearsed.get(scenario.adapter)
    const result = basics?.passed === false ? basics : await runCase(scenario, packages, job.control ?? false)
    await say({ ended: { [scenario.id]: result } })
  }))
}

await work(/** @type {Job} */ (await json(process.stdin)))
process.exit()
