async function unpacked(box) {
  const bytes = Uint8Array.from(atob(box.dataset.rows), letter => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function svgAddress(figure) {
  const drawn = figure.querySelector("svg");
  return drawn ? "data:image/svg+xml," + encodeURIComponent(new XMLSerializer().serializeToString(drawn)) : figure.querySelector("img").src;
}

async function pngAddress(figure) {
  const image = Object.assign(new Image(), {src: svgAddress(figure)});
  await image.decode();
  const scale = 300 / 96;
  const canvas = Object.assign(document.createElement("canvas"), {width: image.width * scale, height: image.height * scale});
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

async function tsvAddress(box) {
  return URL.createObjectURL(new Blob([await unpacked(box)], {type: "text/tab-separated-values"}));
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", async () => {
    const kind = button.dataset.save, box = button.closest("[data-name]");
    const href = await {svg: svgAddress, png: pngAddress, tsv: tsvAddress}[kind](box);
    Object.assign(document.createElement("a"), {href, download: `${box.dataset.name}.${kind}`}).click();
  });
}

for (const box of document.querySelectorAll(".table")) {
  const body = box.querySelector("tbody");
  const heads = [...box.querySelectorAll("th")];
  heads.forEach((head, column) => head.addEventListener("click", () => {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach(other => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = head.classList.contains("n") ? (a, b) => a - b : new Intl.Collator("en", {numeric: true}).compare;
    body.append(...[...body.rows].sort((first, second) => {
      const a = first.cells[column].textContent, b = second.cells[column].textContent;
      return !a - !b || sign * compare(a, b);
    }));
  }));
  heads.forEach(head => head.addEventListener("keydown", event => event.key === "Enter" && head.click()));
  box.querySelector("input")?.addEventListener("input", event => {
    const wanted = event.target.value.trim();
    for (const row of body.rows) {
      row.hidden = ![...row.cells].some(cell => cell.textContent.toLowerCase().includes(wanted.toLowerCase()));
    }
    const shown = [...body.rows].filter(row => !row.hidden).length;
    box.querySelector(".filter").textContent = wanted && `Filtered by "${wanted}": ${shown} of ${body.rows.length} rows.`;
  });
}
