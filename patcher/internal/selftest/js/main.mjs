// Runs the offline behaviour test without dsh-retry-five:
//
//     node main.mjs [CASE...]
//
// target.json, beside this file, says where the packages are, with paths
// relative to itself. Its notDriven list names the cases that cannot be tested
// on this release. They are excused, unless they do harm or are among the core
// ones. Exits 0 if all others pass.

import { spawn } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { describe } from './machine.mjs'

const here = dirname(fileURLToPath(import.meta.url))
const only = process.argv.slice(2)

const TROUBLES = {
  files: 'too few files may be open',
  space: 'the temporary folder is full',
  memory: 'a process may take too little memory',
  paused: 'the test was paused',
}

/** @type {<T>(get: () => T, problem: string) => T} Returns what get returns. If it throws, the test ends as not run. */
function need(get, problem) {
  try {
    return get()
  } catch (error) {
    console.log(`not run: ${problem} (${describe(error)})`)
    return process.exit(1)
  }
}

/** @returns {Omit<import('./worker.mjs').Job, 'temp'> & { notDriven?: string[] | null }} */
function readTarget() {
  const { archive, packages, host, notDriven } = JSON.parse(readFileSync(join(here, 'target.json'), 'utf8').trim())
  const absolute = (/** @type {string} */ path) => path && resolve(here, path)
  return {
    archive: absolute(archive),
    packages: Object.fromEntries(Object.entries(packages).map(([name, folder]) => [name, absolute(folder)])),
    host: absolute(host),
    notDriven,
  }
}

const { notDriven, ...target } = need(readTarget, 'target.json cannot be read')
const temp = need(() => mkdtempSync(resolve(tmpdir(), 'dsh-retry-five-test-')), 'the temporary folder cannot be written')
process.on('exit', () => rmSync(temp, { recursive: true, force: true, maxRetries: 5 }))
// A second process, because NODE_OPTIONS has already had its way with this one.
const worker = spawn(process.execPath, [join(here, 'worker.mjs')], {
  env: { ELECTRON_RUN_AS_NODE: '1' },
  stdio: ['pipe', 'pipe', 'ignore'],
})
const kill = () => worker.kill('SIGKILL')
// For a worker that is too stuck to cut off its own cases. Ticks leave out the time of a pause.
let silentTicks = 0
setInterval(() => ++silentTicks > 120 && kill(), 1000).unref()
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, kill)
process.stdout.on('error', kill)
worker.stdin.on('error', () => {}).write(`${JSON.stringify({ ...target, only, temp })}\n`)

/** @type {import('./worker.mjs').Report} */
const report = {}
const counts = { ok: 0, skip: 0, FAIL: 0, stop: 0 }

/** Prints how a case ended. */
function tell(/** @type {string} */ id, /** @type {import('./worker.mjs').Ending} */ { passed, expected, seen, detail, harm, trouble }) {
  const { core } = report.plan?.find(planned => planned.id === id) ?? {}
  const found = `requests expected ${expected}, seen ${seen}${detail && `; ${detail}`}`
  /** @type {[keyof counts, string]} */
  let line = [passed ? 'ok' : 'FAIL', found]
  if (!passed && !harm && trouble) line = ['stop', `not tested, since ${TROUBLES[trouble]}`]
  else if (!passed && !harm && !core && notDriven?.includes(id)) line = ['skip', 'it cannot be tested on this release']
  counts[line[0]]++
  console.log(`${line[0].padEnd(4)} ${id}: ${line[1]}`)
}

createInterface(worker.stdout).on('line', line => {
  const [, json] = /^dsh-retry-five (.*)/.exec(line) ?? []
  if (json === undefined) return
  silentTicks = 0
  /** @type {import('./worker.mjs').Report} */
  const news = JSON.parse(json)
  Object.assign(report, news)
  for (const [id, result] of Object.entries(news.ended ?? {})) tell(id, result)
})

/** Says why no case ran, if none did. */
function obstacle() {
  const { runtime, plan, loaded, trouble, hookOff, lacks, loadError = 'the runtime stopped' } = report
  if (runtime === undefined) return 'the test needs Node 22.19 or later'
  if (plan?.length === 0) return 'the test has no such case'
  if (loaded) return undefined
  if (trouble) return TROUBLES[trouble]
  if (hookOff) return 'the hook does not take effect, so the app runs unpatched'
  return `the packages do not load (${lacks?.length ? `${lacks.join(', ')} is missing` : loadError})`
}

worker.on('close', () => {
  const unknown = only.filter(id => !report.plan?.some(planned => planned.id === id))
  const total = (report.plan?.length ?? 0) + unknown.length
  const why = obstacle()
  if (!why) for (const id of unknown) console.log(`stop ${id}: the test has no such case`)
  console.log(why ? `not run: ${why}` : `${counts.ok} of ${total} cases passed on ${report.runtime}`)
  process.exitCode = counts.ok > 0 && counts.ok + counts.skip === total ? 0 : 1
})
