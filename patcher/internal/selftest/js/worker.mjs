// The process that loads the install's packages and runs the cases. It reads a Job from
// one line of its input, and prints its Report piece by piece, one marked line of JSON each.
// It exits early if its input ends. Whoever starts it owns the temporary folder.

/**
 * @typedef {Order & import('./apply/pending.mjs').Pending} Job
 *
 * @typedef {object} Order
 * @property {string} temp An empty folder, the only one that is written.
 * @property {string} [archive] The app.asar that the packages' paths run through.
 * @property {Record<string, string>} packages The folders of the three patched packages.
 * @property {string} [host] The app's host module, to start before the packages.
 * @property {string[] | null} [rows] The files of more rows.
 * @property {string[] | null} [only] The cases to plan, if not all.
 * @property {boolean} [control] The packages are unpatched: report only whether each case can be driven.
 * @property {boolean} [gentle] Ask little of the machine.
 *
 * @typedef {import('./trial.mjs').Result & { expected: number }} Ending A release may expect other than the plan said.
 *
 * @typedef {object} Report
 * @property {string} [runtime]
 * @property {{ id: string, expected: number, core?: boolean, layer?: string }[]} [plan]
 * @property {boolean} [loaded]
 * @property {string} [loadError]
 * @property {boolean} [hookOff] The hook said that the packages run unpatched.
 * @property {string[]} [lacks] The packages that were needed and are not there.
 * @property {import('./machine.mjs').Trouble} [trouble] What may have kept the packages from loading.
 * @property {Record<string, Ending>} [ended]
 * @property {boolean} [exited] It ends by its own doing or that of a package, and was not killed.
 */

import { createInterface } from 'node:readline'

const [major, minor] = process.versions.node.split('.').map(Number)
if (major < 22 || (major === 22 && minor < 19)) process.exit(1)

// These need the Node that was just checked for.
const { isolate } = await import('./isolate.mjs')
const { describe, needMemory, noteShortage, shortage } = await import('./machine.mjs')
const { lacks, noteLack, openPackages } = await import('./packages.mjs')
const { choose } = await import('./table.mjs')
const { captureStrays, runCase } = await import('./trial.mjs')

const say = (/** @type {Report} */ news) => void process.stdout.write(`\ndsh-retry-five ${JSON.stringify(news)}\n`)

/** Returns the packages, or says why the cases cannot run. */
async function load(/** @type {Job} */ job) {
  let hookOff = false
  captureStrays(([text]) => { hookOff ||= String(text).startsWith('dsh-retry-five:') })
  try {
    needMemory()
    isolate(job.temp)
    const packages = await openPackages(job)
    if (!hookOff) return packages
    say({ hookOff, trouble: shortage(job.temp) })
  } catch (error) {
    noteShortage(error)
    noteLack(error)
    say({ loadError: describe(error), lacks: [...lacks], trouble: shortage(job.temp) })
  }
  return undefined
}

// Nothing reads a stack here, and cordis takes one at each use of a service.
Error.stackTraceLimit = 0
process.on('exit', () => say({ exited: true }))
const lines = createInterface(process.stdin).on('close', () => process.exit())[Symbol.asyncIterator]()

/** @type {Job} */
const job = JSON.parse(String((await lines.next()).value))
const chosen = await choose(job.rows ?? [], job.only ?? [])
const { electron, node } = process.versions
say({
  runtime: electron ? `electron ${electron} (node ${node})` : `node ${node}`,
  plan: chosen.map(({ id, requests, core, layer }) => ({ id, expected: requests, core, layer })),
})

const packages = chosen.length > 0 && await load(job)
say({ loaded: Boolean(packages) })
if (packages) {
  const run = job.control ? (await import('./apply/control.mjs')).runControl : runCase
  const queue = chosen.values()
  // Enough side by side to fill one another's waits, and few enough for a small limit on open files.
  await Promise.all(Array.from({ length: job.gentle ? 4 : 12 }, async () => {
    for (const scenario of queue) {
      Object.assign(scenario, await scenario.instead?.(packages).catch(() => {}))
      const result = await run(scenario, packages)
      say({ ended: { [scenario.id]: { ...result, expected: scenario.requests } }, lacks: [...lacks] })
    }
  }))
}
process.stdout.write('', () => process.exit())
