// Uses the chat while retries are at work. witness is told of each retry's number, once the chat has shown it.
import { ask, page, press, say } from './web.mjs'

export default async function ({ witness }) {
  await ask('hello', '已完成，用时') // DSH shows no command's answer in an empty conversation.
  await ask('/retries', 'Retries are on')
  await ask('/compact', '已压缩')

  await ask('/retries 1', 'Patience is now 1 minute')
  await say('an outage')
  for (const retry of [1, 2, 3, 4, 5]) {
    await page.getByText(`模型请求（${retry}/5）`).waitFor()
    await fetch(witness)
  }
  await page.getByText('正在重试模型请求（5/5）').waitFor() // as the manual quotes it
  await press('停止生成')
  await page.getByText('模型请求重试已取消（5/5）').waitFor({ timeout: 25_000 }) // The wait has over 30 s to go.

  await ask('/retries 0', 'The default waits are back')
  await say('/retries')
  await page.getByRole('button', { name: 'Retries are on' }).nth(1).click()
  await page.getByText('Retries in this conversation: 5, summaries aside.').last().waitFor()
}
