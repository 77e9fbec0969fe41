// What lies over the points. Users' text only ever goes into textContent.

function make(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "g", "path", "circle", "text"].includes(tag)
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  element.append(...children)
  return element
}

/** `toScreen` turns a position on the map into pixels. */
function drawMarks({ point, neighbours = [], path = [], steps = [], pins = [], names = [], stroke, hover }, toScreen) {
  const line = (points, kind, closed) => make("path", { class: kind, d: `M${points.map(toScreen).join("L")}${closed ? "Z" : ""}` })
  const at = (position, attributes, ...parts) => make("g", { transform: `translate(${toScreen(position)})`, ...attributes }, ...parts)
  const ring = (r, kind) => make("circle", { r, class: kind })
  const [origin, ...ends] = neighbours
  return [
    ...names.map(({ x, y, text }) => at([x, y], { class: "name" }, make("text", {}, text))),
    ...ends.map((end) => line([origin, end], "tie")),
    ...ends.map((end) => at(end, { class: "neighbour" }, ring(4, "halo"), ring(4, "ink"))),
    ...(path.length ? [line(path, "halo"), line(path, "ink")] : []),
    ...steps.map((step, i) => at(step, { class: "step" }, ring(9, ""), make("text", {}, i + 1))),
    ...(point ? [at(point, { class: "inspected" }, ring(9, "halo"), ring(9, "ink"))] : []),
    ...(hover ? [at(hover.at, {}, ring(6, "ink"))] : []),
    ...pins.map(({ x, y, label, text }, i) =>
      at(
        [x, y],
        { class: "pin", role: "button", tabindex: 0, "aria-label": `Note ${label}`, "data-pin": i, "data-text": text ?? "" },
        make("path", { d: "M0 0C-4-7-11-11-11-19a11 11 0 0 1 22 0C11-11 4-7 0 0Z" }),
        make("text", { y: -19 }, label),
      ),
    ),
    ...(stroke ? [line(stroke.points, stroke.open ? "ink" : "lasso", !stroke.open)] : []),
  ]
}

function showTip(tip, [x, y], size, title, lines) {
  const rows = lines.map(([name, value]) => make("div", {}, make("span", {}, name), " ", value))
  tip.replaceChildren(make("b", {}, title), ...rows)
  tip.hidden = false
  tip.style.left = `${Math.max(0, x + 14 + tip.offsetWidth > size[0] ? x - 14 - tip.offsetWidth : x + 14)}px`
  tip.style.top = `${Math.max(0, Math.min(y + 10, size[1] - tip.offsetHeight))}px`
}
