// The frame of the page. Users' text only ever goes into textContent.

const icon = (path) => `<svg viewBox="0 0 24 24" class="icon" aria-hidden="true"><path d="${path}"/></svg>`
const FRAME = `
<header class="top">
  <svg class="logo" viewBox="0 0 24 24" aria-hidden="true"><circle cx="7" cy="8" r="4.5" fill="#3b76d8"/><circle cx="17.5" cy="7" r="3" fill="#f28e2b"/><circle cx="15" cy="17" r="5" fill="#2fa860"/><circle cx="5" cy="18.5" r="2" fill="#e0454b"/></svg>
  <b>FloDR</b><h1 class="cut"></h1><span class="size quiet"></span>
  <div class="bar" data-slot="bar"></div>
  <button class="tool theme" aria-label="Dark theme" title="Light or dark">${icon("M20 14.5A8 8 0 0 1 9.5 4 8 8 0 1 0 20 14.5z")}</button>
</header>
<aside class="left" aria-label="Map controls">
  <div class="overlay" data-slot="overlay_controls"></div>
  <div class="colour" data-slot="colour_control"></div>
  <div class="legend" data-slot="legend"></div>
  <footer>
    <button data-open="style">${icon("M4 7h9M17 7h3M4 17h3M11 17h9M17 7a2 2 0 1 0-4 0 2 2 0 0 0 4 0M11 17a2 2 0 1 0-4 0 2 2 0 0 0 4 0")}Style</button>
    <button data-open="export">${icon("M12 4v11M8 11l4 4 4-4M5 19h14")}Figure</button>
  </footer>
</aside>
<main><div class="map" data-slot="map"></div><div class="status" data-slot="status"></div></main>
<aside class="right"><nav role="tablist"></nav><div role="tabpanel" data-slot="side"></div></aside>
<div class="backdrop" hidden>
  <section class="sheet" role="dialog" aria-labelledby="title" tabindex="-1">
    <header><h2 id="title" class="cut"></h2><button class="plain" aria-label="Close">✕</button></header>
    <div data-slot="sheet"></div>
  </section>
</div>
<p class="toast" role="status" hidden></p>`

function save(name, content) {
  const address = URL.createObjectURL(new Blob([content]))
  Object.assign(document.createElement("a"), { href: address, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(address), 60_000)
}

export function render({ model }) {
  const page = document.createElement("div")
  page.className = "frame"
  page.innerHTML = FRAME
  const find = (selector) => page.querySelector(selector)
  const send = (action, value = null) => model.send_msg({ action, value })
  const follow = (names, show) => (model.on(names, show), show())

  for (const slot of page.querySelectorAll("[data-slot]")) slot.append(...[model.get_child(slot.dataset.slot)].flat())
  ;[find("h1").textContent, find(".size").textContent] = model.heading

  const remembered = localStorage.getItem("flodr-theme")
  model.dark_theme = remembered ? remembered === "dark" : matchMedia("(prefers-color-scheme: dark)").matches
  follow("dark_theme", () => {
    const name = (page.style.colorScheme = model.dark_theme ? "dark" : "light")
    for (const [variable, value] of Object.entries(model.esm_constants[name])) page.style.setProperty(variable, value)
    find(".theme").ariaPressed = model.dark_theme
  })
  find(".theme").onclick = () => {
    model.dark_theme = !model.dark_theme
    localStorage.setItem("flodr-theme", page.style.colorScheme)
  }

  const tabs = model.tabs.map((title) => Object.assign(document.createElement("button"), { role: "tab", textContent: title }))
  const mark = (title) => tabs.forEach((tab) => (tab.ariaSelected = tab.textContent === title))
  for (const tab of tabs) tab.onclick = () => (mark(tab.textContent), send("tab", tab.textContent))
  find("nav").append(...tabs)
  follow("tab", () => {
    mark(model.tab)
    find("[role=tabpanel]").scrollTop = 0
  })

  const backdrop = find(".backdrop")
  for (const button of page.querySelectorAll("[data-open]")) {
    const { open } = button.dataset
    button.onclick = () => send(model.sheet_title && model.sheet_kind === open ? "close" : "open", open)
  }
  follow(["sheet_title", "sheet_kind"], () => {
    backdrop.hidden = !model.sheet_title
    backdrop.dataset.kind = model.sheet_kind
    find("#title").textContent = model.sheet_title
    if (model.sheet_title) find(".sheet").focus()
  })
  find(".sheet button").onclick = () => send("close")
  backdrop.addEventListener("click", ({ target }) => target === backdrop && send("close"))
  page.addEventListener("keydown", ({ key }) => key === "Escape" && model.sheet_title && send("close"))

  let timer
  model.on("msg:custom", ({ notice, name, content }) => {
    if (content) return save(name, content)
    const toast = Object.assign(find(".toast"), { textContent: notice, hidden: !notice })
    clearTimeout(timer)
    timer = setTimeout(() => (toast.hidden = true), 4000 + 40 * notice.length)
  })
  return page
}
