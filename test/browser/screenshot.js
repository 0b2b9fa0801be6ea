// Takes the README's picture: the front page of the sample site, with an open incident and a running build.

import { writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { startBrowser, startSite } from "./site.js";

const site = await startSite();
const browser = await startBrowser();
try {
  await writeFile(`${site.folder}/hold`, "");
  const headers = { Authorization: `Bearer ${site.token}` };
  await fetch(`${site.address}/api/v1/builders/linux/rebuild`, { method: "POST", headers });
  const page = await browser.newPage({ viewport: { width: 1000, height: 420 }, deviceScaleFactor: 1.5 });
  await page.goto(site.address);
  await page.locator(".progress", { hasText: "test smoke" }).waitFor();
  await page.screenshot({ path: fileURLToPath(new URL("../../docs/screenshot.png", import.meta.url)) });
} finally {
  await browser.close();
  await site.stop();
}
