// What a user can do in "dsh web". The Go tests count the requests.

/** The browser's one tab. */
export let page
let browser, order

/** Starts Chromium, gets past DSH's welcome, and calls play. */
export async function browse(chromium, play, given) {
  order = given
  browser = await chromium.launch({
    executablePath: order.executablePath,
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  })
  try {
    await open('zh-CN')
    await press('继续')
    await play(order.args)
  } catch (error) {
    console.error(await page.locator('body').ariaSnapshot())
    throw error
  } finally {
    await browser.close()
  }
}

export async function open(locale) {
  await page?.close()
  page = await browser.newPage({ locale, viewport: { width: 1100, height: 1100 }, deviceScaleFactor: 2 })
  page.setDefaultTimeout(120_000)
  await page.goto(order.address)
}

export const press = name => page.getByRole('button', { name, exact: true }).click()

/** Sends a message or a command. */
export async function say(text) {
  await page.getByRole('button', { name: /打开右侧边栏|Open right sidebar/ }).waitFor() // Until then, what is typed may be lost.
  await page.getByRole('textbox', { name: /调用指令|commands/ }).fill(text)
  await press(/^(发送消息|Send message)$/)
}

/** Sends a message or a command, and waits for a text to appear. */
export async function ask(text, answer) {
  await say(text)
  await page.getByText(answer).first().waitFor()
}

/** Takes a picture of an element, with margins around it. */
export async function photograph(element, file, { top, side, bottom }) {
  await element.scrollIntoViewIfNeeded()
  await page.mouse.move(0, 0)
  const { x, y, width, height } = await element.boundingBox()
  const clip = { x: x - side, y: y - top, width: width + 2 * side, height: height + top + bottom }
  await page.screenshot({ path: `${order.pictures}/${file}`, clip, animations: 'disabled' })
}
