// On a page opened from disk, a browser ignores a link's `download` and can load only scripts. So
// the data set then comes from a script, which passes a compressed copy to `saveDataSet`.
"use strict";

const downloadLink = document.getElementById("download");

async function saveDataSet(base64) {
  const packed = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  downloadLink.download = downloadLink.getAttribute("href");
  downloadLink.href = URL.createObjectURL(await new Response(unpacked).blob());
  downloadLink.click();
}

downloadLink?.addEventListener("click", (event) => {
  if (downloadLink.protocol !== "file:") return;
  event.preventDefault();
  const copy = document.createElement("script");
  copy.src = "assets/data-set.js";
  copy.onerror = () => location.assign(downloadLink.href); // It was too large to copy.
  document.head.append(copy);
});
