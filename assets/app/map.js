// The live map. Bokeh pans and zooms the last frame at once, while the next one is fetched.

const TOOLS = {
  Pan: ["Drag to move, scroll to zoom, click to decode", "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3"],
  Lasso: ["Draw around rows. Shift adds, Alt subtracts", "M7 15.5C4.5 14.3 3 12.5 3 10.5 3 6.9 7 4 12 4s9 2.9 9 6.5S17 17 12 17c-.7 0-1.3 0-2-.2M10 16a1.8 1.8 0 1 0-3.6 0 1.8 1.8 0 0 0 3.6 0M8 18c0 1.5-1 2.5-2.5 3"],
  Box: ["Drag a box around rows. Shift adds, Alt subtracts", "M4 8V4h4M11 4h2M16 4h4v4M20 11v2M20 16v4h-4M13 20h-2M8 20H4v-4M4 13v-2"],
  Path: ["Draw a path to decode it step by step", "M7 18a2 2 0 1 0-4 0 2 2 0 0 0 4 0M21 6a2 2 0 1 0-4 0 2 2 0 0 0 4 0M7 18c9 0 1-12 10-12"],
}
const RESET = ["Show the whole map", "M4 11l8-7 8 7M6 9.5V20h12V9.5"]
const CLICK_SLACK = 4 // pixels that the pointer may move in a click

function toolButton(name, [help, icon]) {
  const picture = make("svg", { viewBox: "0 0 24 24", class: "icon" }, make("path", { d: icon }))
  return make("button", { class: "tool", "aria-label": name, title: `${name}: ${help}` }, picture)
}

export function render({ model }) {
  const { x_range, y_range, renderers } = model.plot
  const send = (action, value = null) => model.send_msg({ action, value })
  const marks = make("svg", { class: "marks" })
  const tip = make("div", { class: "tip", role: "tooltip", hidden: "" })
  const warning = make("div", { class: "warning", hidden: "" })
  const buttons = Object.entries(TOOLS).map(([name, tool]) => toolButton(name, tool))
  const reset = toolButton("Reset", RESET)
  const surface = make("div", { class: "surface" }, model.get_child("plot"), marks)
  const tools = make("div", { class: "tools", role: "toolbar" }, ...buttons, reset)
  const root = make("div", { class: "map", "data-testid": "map", "aria-busy": true, "data-frame": 0 }, surface, warning, tools, tip)

  const size = () => [root.clientWidth, root.clientHeight]
  const box = () => [x_range.start, y_range.start, x_range.end, y_range.end]
  const toScreen = ([x, y]) => {
    const [[x0, y0, x1, y1], [width, height]] = [box(), size()]
    return [((x - x0) / (x1 - x0)) * width, ((y1 - y) / (y1 - y0)) * height]
  }
  const toMap = ({ clientX, clientY }) => {
    const [[x0, y0, x1, y1], { left, top, width, height }] = [box(), root.getBoundingClientRect()]
    return [x0 + ((clientX - left) / width) * (x1 - x0), y1 - ((clientY - top) / height) * (y1 - y0)]
  }
  const shown = {}
  const show = (changes) => marks.replaceChildren(...drawMarks(Object.assign(shown, changes), toScreen))

  // Frames. One request is out at a time, so a slow line gets fewer frames and never a backlog.
  let [requests, waiting, stale, moved, following, timer] = [0, false, false, false, false, null]
  function ask() {
    timer = null
    if (waiting || !stale || !root.clientWidth) return
    send("view", { id: requests++, size: size(), viewport: moved ? box() : null })
    ;[waiting, stale, moved] = [true, false, false]
  }
  function outdate(delay) {
    stale = true
    root.ariaBusy = true
    timer ??= setTimeout(ask, delay)
  }
  function showFrame(frame, move) {
    const [x0, y0, x1, y1] = frame.box
    const { data, width, height } = paint(frame)
    const { Uint32NDArray } = Bokeh.require("core/util/ndarray")
    const image = new Uint32NDArray(data.buffer, [height, width])
    renderers[0].data_source.data = { image: [image], x: [x0], y: [y0], dw: [x1 - x0], dh: [y1 - y0] }
    if (move && !moved && !waiting) {
      following = true
      x_range.setv({ start: x0, end: x1 })
      y_range.setv({ start: y0, end: y1 })
      following = false
    }
    warning.hidden = !frame.warning
    warning.replaceChildren(make("p", { role: "alert" }, frame.warning))
    show({ names: frame.names })
    root.dataset.viewport = box().join(" ")
  }
  let newest = null // a slider can send frames faster than they are painted
  function showNewest() {
    const { frame, move } = newest
    newest = null
    if (frame) showFrame(frame, move)
    if (!timer) ask()
    // Bokeh paints on the next animation frame.
    requestAnimationFrame(() => setTimeout(() => {
      root.dataset.frame++
      root.ariaBusy = waiting || stale || newest !== null
    }))
  }
  for (const range of [x_range, y_range]) {
    range.change.connect(() => {
      if (following) return
      moved = tip.hidden = true
      queueMicrotask(() => show({ hover: null }))
      outdate(90)
    })
  }
  new ResizeObserver(() => outdate(0)).observe(root)

  // Hover: likewise one question at a time, about wherever the pointer now rests.
  let [pointer, hovering] = [null, false]
  function askHover() {
    if (hovering || !pointer) return
    hovering = pointer
    setTimeout(() => (pointer ? send("hover", toMap((hovering = pointer))) : (hovering = false)), 50)
  }
  function showHover(hover) {
    const asked = hovering
    hovering = false
    if (!pointer) return
    show({ hover })
    tip.hidden = true
    if (hover) showTip(tip, toScreen(hover.at), size(), hover.name, hover.lines)
    if (asked !== pointer) askHover()
  }
  function endHover() {
    pointer = null
    tip.hidden = true
    if (shown.hover) show({ hover: null })
  }

  model.on("msg:custom", (message) => {
    if (message.annotations) return show(message.annotations)
    if ("hover" in message) return showHover(message.hover)
    if ("id" in message) waiting = false
    if (!newest) requestAnimationFrame(showNewest)
    newest = { frame: message.frame ?? newest?.frame, move: message.move || newest?.move }
    root.ariaBusy = true
  })

  // Pointer: Bokeh gets a drag only when the tool is Pan and no key is held.
  let [tool, press] = ["Pan", null]
  function choose(name) {
    tool = root.dataset.tool = name
    for (const button of buttons) button.ariaPressed = button.ariaLabel === name
  }
  choose(tool)
  for (const button of buttons) button.onclick = () => choose(button.ariaLabel)
  reset.onclick = () => send("reset")
  const openPin = (pin) => send("pin", shown.pins[pin.dataset.pin].id)
  marks.addEventListener("keydown", ({ key, target }) => key === "Enter" && openPin(target))

  surface.addEventListener("pointerdown", (event) => {
    const pin = event.target.closest(".pin")
    if (pin) return openPin(pin)
    if (event.button) return
    endHover()
    const mode = event.altKey ? "subtract" : event.shiftKey ? "add" : "replace"
    press = { event, mode, points: [toMap(event)], tool: tool === "Pan" && mode !== "replace" ? "Lasso" : tool }
    if (press.tool === "Pan") return
    event.stopPropagation()
    surface.setPointerCapture(event.pointerId)
  }, true)
  surface.addEventListener("pointermove", (event) => {
    const pin = event.target.closest(".pin")
    if (!press && pin) {
      pointer = null
      const { x, y } = shown.pins[pin.dataset.pin]
      return showTip(tip, toScreen([x, y]), size(), pin.ariaLabel, [["", pin.dataset.text]])
    }
    if (!press) return (pointer = event), askHover()
    press.dragged ||= Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY) > CLICK_SLACK
    if (press.tool === "Pan" || !press.dragged) return
    const [start, end] = [press.points[0], toMap(event)]
    if (press.tool === "Box") press.points = [start, [end[0], start[1]], end, [start[0], end[1]]]
    else press.points.push(end)
    show({ stroke: { points: press.points, open: press.tool === "Path" } })
  }, true)
  surface.addEventListener("pointerup", () => {
    if (!press) return
    const { dragged, points, mode, tool } = press
    const stride = Math.ceil(points.length / 1000)
    press = null
    show({ stroke: null })
    if (!dragged) send("click", points[0])
    else if (tool !== "Pan") send(tool === "Path" ? "path" : "lasso", { points: points.filter((_, i) => i % stride === 0), mode })
  }, true)
  surface.addEventListener("pointercancel", () => show({ stroke: (press = null) }), true)
  surface.addEventListener("pointerleave", endHover)
  surface.addEventListener("focusin", (event) => {
    const [focused] = event.composedPath()
    if (focused.matches(".bk-events")) focused.style.outline = "none" // Bokeh frames the plot on every click
  })
  return root
}
