// Runs one half of the "reopens" case, so that each half can have its own packages.
// Usage: reopen.mjs converseAndQuit|resume REQUESTS < job

import { json } from 'node:stream/consumers'
import * as act from '../js/actors.mjs'
import { isolate } from '../js/isolate.mjs'
import { openPackages } from '../js/packages.mjs'
import { runCase } from '../js/trial.mjs'
import { rows } from './rows/failures.mjs'

const [half, requests] = process.argv.slice(2)
const job = await json(process.stdin)
isolate(job.temp)

const whole = { ...rows('pi-ai').reopens, id: 'reopens', adapter: 'pi-ai' }
const scenario = half === 'resume' ? { ...whole, script: whole.script.slice(-1) } : { ...whole, check: undefined }
const result = await runCase({ ...scenario, drive: act[half], requests: Number(requests) }, await openPackages(job))
console.log(result)
process.exit(result.passed ? 0 : 1)
