function element(parent, tag, attributes = {}, text = "") {
  const isDrawn = tag === "svg" || parent instanceof SVGElement;
  const made = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return parent.appendChild(made);
}

function roundTicks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 3));
  const step = power * [1, 2, 5, 10].find(size => (high - low) / (size * power) <= 6);
  const first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, at) => +((first + at) * step).toPrecision(10));
}

// Each sample's value of one probe. Values are stored as 0 to 254 within their range, with 255 for a gap.
function drawProbe(holder, view, [low, high, packed], title) {
  const svg = element(holder, "svg", {width: 440, height: 290, viewBox: "0 0 440 290", "font-size": 13, "font-family": "DejaVu Sans, Arial, sans-serif", "text-anchor": "middle", role: "img", "aria-label": title});
  const least = Math.min(...view.x), most = Math.max(...view.x), pad = (most - least) / 12;
  const across = x => 64 + 366 * (x - least + pad) / (most - least + 2 * pad);
  const up = share => 236 - 200 * share;
  element(svg, "rect", {width: 440, height: 290, fill: "white"});
  element(svg, "path", {d: "M64 28V244H430", fill: "none", stroke: "black"});
  element(svg, "text", {x: 247, y: 18}, title);
  element(svg, "text", {transform: "translate(14 136) rotate(-90)"}, view.unit);
  element(svg, "text", {x: 247, y: 282}, view.axis);
  for (const tick of high > low ? roundTicks(low, high) : [low]) {
    element(svg, "text", {x: 58, y: up((tick - low) / (high - low || 1)) + 4, "text-anchor": "end"}, tick);
  }
  for (const [x, label] of view.ticks.length ? view.ticks.map((label, at) => [at, label]) : roundTicks(least, most).map(x => [x, x])) {
    element(svg, "text", {x: across(x), y: 262}, label);
  }
  [...atob(packed)].forEach((letter, at) => {
    const level = letter.charCodeAt(0);
    if (level < 255) element(svg, "circle", {cx: across(view.x[at]), cy: up(level / 254), r: 3, fill: view.colours[at], opacity: 0.65});
  });
}

for (const box of document.querySelectorAll(".lookup")) {
  const view = JSON.parse(box.querySelector("script").textContent), values = new Map(Object.entries(view.values));
  const input = box.querySelector("input"), figure = box.querySelector("figure"), body = box.querySelector("tbody");
  const cells = line => line.split("\t").map(cell => cell[0] === '"' ? cell.slice(1, -1).replaceAll('""', '"') : cell);

  function show(row) {
    const own = values.get(row[0]) ?? values.get(row[0].slice(1));
    figure.hidden = false;
    figure.querySelector(".scroll").replaceChildren();
    figure.querySelector(".save").hidden = !own;
    figure.querySelector(".about").textContent = own ? view.caption : `The page holds the samples' values only for the listed ones, and not for ${row[0]}.`;
    if (own) drawProbe(figure.querySelector(".scroll"), view, own, own[3]);
  }

  unpacked(box).then(text => {
    const [header, ...lines] = text.replace(/\n$/, "").split("\n");
    const head = element(box.querySelector("thead"), "tr");
    cells(header).forEach(name => element(head, "th", {scope: "col"}, name));
    const keys = lines.map(line => "\t" + line.toLowerCase().split("\t", view.names).join("\t").replaceAll(" /// ", "\t") + "\t");

    function search() {
      const wanted = input.value.trim() || view.first, key = wanted.toLowerCase();
      const matches = [...keys.keys()].filter(at => keys[at].includes(key));
      const merit = at => 2 * keys[at].includes(`\t${key}\t`) + values.has(cells(lines[at])[0]);
      const found = matches.map(at => [merit(at), at]).sort((a, b) => b[0] - a[0]).slice(0, input.value ? 12 : 1).map(([, at]) => cells(lines[at]));
      box.querySelector(".filter").textContent = input.value && `"${wanted}": ${found.length} of ${matches.length} matches.`;
      body.replaceChildren();
      for (const row of found) {
        const line = element(body, "tr");
        element(element(line, "td"), "button", {}, row[0]).addEventListener("click", () => show(row));
        row.slice(1).forEach(cell => element(line, "td", {}, {True: "yes", False: "no"}[cell] ?? (/^-?\d*\.\d{7}/.test(cell) ? +(+cell).toPrecision(4) : cell)));
      }
      figure.hidden = true;
      if (found.length) show(found[0]);
    }
    input.addEventListener("input", search);
    search();
  });
}
