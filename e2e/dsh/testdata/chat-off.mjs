// Without llm-retry, /retries says no, and is right.
import { ask } from './web.mjs'

export default async function () {
  await ask('hello', '本轮运行失败')
  await ask('/retries', 'Retries are off: llm-retry')
}
