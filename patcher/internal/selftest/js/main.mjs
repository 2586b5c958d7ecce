// Runs the offline behaviour test without dsh-retry-five:
//
//     node main.mjs [CASE...]
//
// target.json, beside this file, says where the packages are, with paths
// relative to itself. Its notDriven list names the cases to leave out because
// this release cannot drive them even unpatched. Exits 0 if all others pass.

import { spawn } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { describe } from './redact.mjs'

const here = dirname(fileURLToPath(import.meta.url))

/** @returns {Omit<import('./worker.mjs').Job, 'temp'>} */
function readTarget() {
  try {
    const { archive, packages, host, notDriven } = JSON.parse(readFileSync(join(here, 'target.json'), 'utf8').trim())
    const absolute = (/** @type {string} */ path) => path && resolve(here, path)
    return {
      archive: absolute(archive),
      packages: Object.fromEntries(Object.entries(packages).map(([name, folder]) => [name, absolute(folder)])),
      host: absolute(host),
      only: process.argv.slice(2),
      except: notDriven,
    }
  } catch (error) {
    console.log(`not run: target.json cannot be read (${describe(error)})`)
    process.exit(1)
  }
}

const target = readTarget()
const temp = mkdtempSync(join(tmpdir(), 'dsh-retry-five-test-'))
// A second process, because NODE_OPTIONS has already had its way with this one.
const worker = spawn(process.execPath, [join(here, 'worker.mjs')], {
  env: { ELECTRON_RUN_AS_NODE: '1' },
  stdio: ['pipe', 'pipe', 'ignore'],
})
const kill = () => worker.kill('SIGKILL')
// For a worker that is too stuck to cut off its own cases.
const silence = setTimeout(kill, 120_000).unref()
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, kill)
process.stdout.on('error', kill)
worker.stdin.on('error', () => {}).end(JSON.stringify({ ...target, temp }))

/** @type {import('./worker.mjs').Report} */
const report = {}
let passed = 0
createInterface(worker.stdout).on('line', line => {
  const [, json] = /^dsh-retry-five (.*)/.exec(line) ?? []
  if (json === undefined) return
  silence.refresh()
  /** @type {import('./worker.mjs').Report} */
  const news = JSON.parse(json)
  Object.assign(report, news)
  for (const [id, result] of Object.entries(news.ended ?? {})) {
    const expected = report.plan?.find(planned => planned.id === id)?.expected
    console.log(`${result.passed ? 'ok  ' : 'FAIL'} ${id}: requests expected ${expected}, seen ${result.seen}${result.detail && `; ${result.detail}`}`)
    if (result.passed) passed++
  }
})

worker.on('close', () => {
  rmSync(temp, { recursive: true, force: true, maxRetries: 5 })
  const total = report.plan?.length
  for (const id of target.except ?? []) console.log(`skip ${id}: this release cannot drive it, even unpatched`)
  if (report.runtime === undefined) console.log('not run: the test needs Node 22.19 or later')
  else if (total === 0) console.log('not run: the test has no such case')
  else if (!report.loaded) console.log(`not run: the packages do not load (${report.loadError ?? 'the runtime stopped'})`)
  else console.log(`${passed} of ${total} cases passed on ${report.runtime}`)
  process.exitCode = passed > 0 && passed === total ? 0 : 1
})
