// DSH alone gives up on /compact after one failure.
import { ask } from './web.mjs'

export default async function () {
  await ask('hello', '已完成，用时')
  await ask('/compact', 'Compaction could not produce')
}
