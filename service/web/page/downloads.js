import { button, element, showDialog } from "./dom.js";
import { failureView } from "./failure_view.js";
import { addressOf, request, respond } from "./requests.js";
import { setStatus } from "./status.js";

const FORMATS = { csv: "CSV", xlsx: "xlsx", parquet: "Parquet" };

const saveFrom = (href) => element("a", { href, download: "" });

// The browser streams a file to the disk, but does not tell why one has failed. So the result is first seen to be
// there, and a workbook, which has limits of its own, is fetched whole.
async function download(path, format) {
  const address = `${path}/file?format=${format}`;
  try {
    if (format !== "xlsx") {
      await request(`${path}?limit=0`);
      saveFrom(addressOf(address)).click();
      return;
    }
    setStatus("Making the workbook…");
    const link = saveFrom(URL.createObjectURL(await (await respond(address)).blob()));
    Object.assign(link, { download: "result.xlsx" }).click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    setStatus("The workbook is made");
  } catch (error) {
    setStatus("The download has failed");
    showDialog("The rows cannot be downloaded", failureView(error));
  }
}

export const downloadButtons = (path) => [
  element("span.faint.wide-only", "Download"),
  Object.entries(FORMATS).map(([format, label]) =>
    button(label, () => download(path, format), "", { id: `download-${format}`, "aria-label": `Download as ${label}` }),
  ),
];
